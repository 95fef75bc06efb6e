package problem

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf-project/spf/pkg/formula"
	"github.com/spf-project/spf/pkg/graph"
)

// F is the smooth part of the objective, without l1. Its arguments may be any expressions.
func (p *Problem) F(x, xi, t graph.Value) graph.Value { return p.f.at(x, xi, t) }

// Gradient is that of F in x.
func (p *Problem) Gradient(x, xi, t graph.Value) graph.Value { return p.f.gradientAt(x, xi, t) }

// HasSample reports whether the problem has a sampled objective.
func (p *Problem) HasSample() bool { return p.Spec.Objective.Sample != "" }

// SampleGradient is the gradient in x of the sampled objective, for Eps normal numbers eps.
func (p *Problem) SampleGradient(x, xi, t, eps graph.Value) graph.Value {
	return p.sample.gradientAt(x, xi, t, eps)
}

// An Output is a formula that is reported beside each decision.
type Output struct {
	Name string
	Size int
	of   function
}

// At is the output's value.
func (o Output) At(x, xi, t graph.Value) graph.Value { return o.of.at(x, xi, t) }

// streamColumns are the names that an output may not take.
var streamColumns = []string{"path", "step", "t", "time", "dw", "xi", "x", "error", "repaired", "dx", "dxi"}

func (p *Problem) setFormulas() error {
	x, xi, t := graph.Input(p.D), graph.Input(p.M), graph.Shared(1)
	p.Leaves = Leaves{X: x, Xi: xi, T: t, Seen: graph.Input(0), State: graph.Input(0), Y: graph.Input(0)}
	scope := p.constants.With("x", formula.Vector(x, p.Names...)).With("t", formula.Number(t))
	if p.M > 0 {
		scope["xi"] = formula.Vector(xi, p.XiNames...)
	}
	o := p.Spec.Objective
	f, err := compileObjective("objective.f", o.F, scope, x)
	if err != nil {
		return err
	}
	p.f = newFunction(f, x, xi, t)
	p.UsesTime = f.DependsOn(t) || p.Process.Step(xi, t, graph.Input(p.K)).DependsOn(t)

	if o.Sample != "" || o.Eps != 0 {
		if o.Eps < 0 || o.Eps > MaxEps {
			return checkCount("objective.eps", o.Eps, MaxEps)
		}
		eps, noisy := graph.Input(o.Eps), scope
		if o.Eps > 0 {
			noisy = scope.With("eps", formula.Vector(eps))
		}
		sample, err := compileObjective("objective.sample", o.Sample, noisy, x)
		if err != nil {
			return err
		}
		p.Eps, p.sample = o.Eps, newFunction(sample, x, xi, t, eps)
	}
	return p.setOutputs(scope)
}

func (p *Problem) setOutputs(scope formula.Scope) error {
	if len(p.Spec.Outputs) > MaxOutputs {
		return errorAt("outputs", "there are %d outputs, and the limit is %d; join them into vectors", len(p.Spec.Outputs), MaxOutputs)
	}
	taken := slices.Concat(streamColumns, p.Names, p.XiNames)
	for _, output := range p.Spec.Outputs {
		key := "outputs." + output.Name
		if strings.TrimSpace(output.Name) == "" || slices.Contains(taken, output.Name) {
			return errorAt(key, "an output can't be called %q, as it needs a column name of its own; rename it", output.Name)
		}
		value, err := compile(key, output.Text, scope)
		if err != nil {
			return err
		}
		taken = append(taken, output.Name)
		p.Outputs = append(p.Outputs, Output{output.Name, value.Len(), newFunction(value, p.f.leaves...)})
	}
	return nil
}

func compile(key, text string, scope formula.Scope) (graph.Value, error) {
	if text == "" {
		return graph.Value{}, wrong(key, "must be given, as a formula in quotes")
	}
	value, err := formula.Compile(text, scope)
	if err != nil {
		return value, errorAt(key, "%s: %w", key, err)
	}
	return value, nil
}

func compileObjective(key, text string, scope formula.Scope, x graph.Value) (graph.Value, error) {
	f, err := compile(key, text, scope)
	switch {
	case err != nil:
	case f.Len() != 1:
		err = wrong(key, "gives %d elements but must be one number; put sum(...) around %q", f.Len(), text)
	case !f.DependsOn(x):
		err = wrong(key, "does not depend on x, so there is nothing to decide")
	}
	return f, err
}

func (p *Problem) setConstants() error {
	variables := []string{"x", "xi", "t"}
	if p.HasSample() {
		variables = append(variables, "eps")
	}
	if p.Spec.Process.Kind == "sde" {
		variables = append(variables, "dw")
	}
	p.constants = formula.Scope{}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Constants)) {
		a, key := p.Spec.Constants[name], "constants."+name
		switch err := a.check(false); {
		case slices.Contains(variables, name):
			return errorAt(key, "%s is a variable of the formulas; give the constant another name", name)
		case !formula.IsName(name):
			return errorAt(key, "formulas can't refer to a constant called %q; use letters, digits and _, and no keyword", name)
		case err != nil:
			return wrong(key, "%w", err)
		case a.isMatrix():
			p.constants[name] = formula.Matrix(graph.ConstMatrix(a.dense()))
		case len(a.Shape) == 1:
			p.constants[name] = formula.Vector(graph.Const(a.Data...))
		default:
			p.constants[name] = formula.Number(graph.Const(a.Data...))
		}
	}
	return nil
}
