// Package sde holds the schemes that take one step of an Itô equation.
package sde

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf-project/spf/pkg/graph"
)

// An Equation is dx = a(x, t)·dt + B(x, t)·dW.
type Equation struct {
	Drift     func(x, t graph.Value) graph.Value     // a
	Diffusion func(x, t, dw graph.Value) graph.Value // B·dw
}

// A Solver is a scheme for one step of length h from x at time t.
type Solver interface {
	Step(eq Equation, x, t, dw graph.Value, h float64) graph.Value
	// Order is the strong order of convergence.
	Order() float64
}

var solvers = map[string]Solver{
	"euler":    Euler{},
	"milstein": Milstein{},
}

// Names lists the solvers.
func Names() []string { return slices.Sorted(maps.Keys(solvers)) }

// ByName returns a solver; the empty name is Euler's.
func ByName(name string) (Solver, error) {
	if name == "" {
		return Euler{}, nil
	}
	solver, ok := solvers[name]
	if !ok {
		return nil, fmt.Errorf("there is no solver %q; choose %s", name, strings.Join(Names(), " or "))
	}
	return solver, nil
}
