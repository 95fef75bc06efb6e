package problem_test

import (
	"fmt"
	"log"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A problem needs no file. Here x splits a budget between two assets whose returns decay toward 2%.
func ExampleNew() {
	p, err := problem.New(problem.Spec{
		Time:      problem.Time{Horizon: 1, Steps: 12},
		Decision:  problem.Decision{Names: []string{"stocks", "bonds"}, Simplex: true},
		Objective: problem.Objective{F: "dot(risk, x^2) - dot(xi, x)"},
		Process: problem.Process{
			Kind: "sde", Drift: "0.02 - xi", Diffusion: "0.1 * xi * dw", Start: problem.Vector(0.08, 0.03),
		},
		Constants: map[string]problem.Array{"risk": problem.Vector(0.1, 0.02)},
	})
	if err != nil {
		log.Fatal(err)
	}

	var block process.Block
	if err := p.Generator().Fill(&block, process.Scenario, 1, 0, 1); err != nil {
		log.Fatal(err)
	}
	gradient := p.Gradient(graph.Const(0.5, 0.5), graph.Const(block.XiAt(0)...), graph.Const(0))
	fmt.Printf("%d steps; the gradient at the start is %.2f\n", block.Steps, graph.Eval(gradient, nil))
	// Output: 12 steps; the gradient at the start is [0.02 -0.01]
}
