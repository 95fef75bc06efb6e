package problem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf-project/spf/pkg/formula"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/sde"
)

// A kind of process has keys that must be given, and a way to build it.
type kind struct {
	needs []string
	build func(p *Problem, size *sizer) (process.Process, error)
}

var kinds = map[string]kind{
	"ou":   {[]string{"reversion", "volatility"}, (*Problem).buildOU},
	"sde":  {[]string{"drift", "diffusion", "start"}, (*Problem).buildSDE},
	"var":  {[]string{"transition", "covariance", "start"}, (*Problem).buildVAR},
	"data": {[]string{"file", "columns"}, (*Problem).refuseData},
}

// checkKind refuses a process with a key missing, or with a key of another kind.
func checkKind(spec *Spec) error {
	name := spec.Process.Kind
	kind, known := kinds[name]
	for _, f := range spec.Fields() {
		switch {
		case f.Table != "process":
		case !f.Given():
			if slices.Contains(kind.needs, f.Name) {
				return wrong(f.Key(), "is missing; kind %q needs %s", name, strings.Join(kind.needs, ", "))
			}
		case !known:
			return wrong("process.kind", "must be given as one of %s", strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
		case !strings.Contains(f.kinds, name) && f.kinds != "":
			return wrong(f.Key(), "is not a key of kind %q, only of %s; remove it", name, f.kinds)
		}
	}
	return nil
}

func (p *Problem) setProcess() error {
	if p.Spec.Process.Kind == "" {
		p.Process = process.None{}
		return nil
	}
	size, err := p.setNames()
	if err != nil {
		return err
	}
	if p.Process, err = kinds[p.Spec.Process.Kind].build(p, size); err != nil {
		return err
	}
	p.M, p.K = p.Process.Size()
	return nil
}

// setNames settles the names of ξ's elements, and m: from the names, or else from the first array with a length.
func (p *Problem) setNames() (*sizer, error) {
	s := p.Spec.Process
	p.XiNames, p.Reading = s.Names, s.Reading
	key := "process.names"
	if s.Names == nil {
		key, p.XiNames = "process.columns", s.Reading.Columns
	}
	if s.Reading.Columns == nil {
		p.Reading.Columns = s.Names
	}
	if m := len(p.XiNames); p.XiNames != nil {
		if m != len(p.Reading.Columns) {
			return nil, wrong(key, "holds %d names for %d columns; give one for each", m, len(p.Reading.Columns))
		}
		return &sizer{n: m, reason: fmt.Sprintf("%s holds %d names", key, m)}, checkNames(key, p.XiNames)
	}
	for _, f := range p.Spec.Fields() {
		if a, ok := f.At.(*Array); ok && f.Table == "process" && f.Name != "starts" && len(a.Shape) > 0 {
			if a.Shape[0] > MaxSize {
				return nil, wrong(f.Key(), "%s, but xi may have at most %d elements", a.describe(), MaxSize)
			}
			return &sizer{n: a.Shape[0], reason: f.Key() + " " + a.describe()}, nil
		}
	}
	return &sizer{n: 1, reason: "xi has 1 element"}, nil
}

// or is a if that is given, and otherwise fallback.
func (a Array) or(fallback Array) Array {
	if a.given() {
		return a
	}
	return fallback
}

func (p *Problem) refuseData(*sizer) (process.Process, error) {
	return nil, wrong("process.kind", `is "data", which must first be fitted to its file; call spf.NewProblem`)
}

func (p *Problem) buildOU(size *sizer) (process.Process, error) {
	s := p.Spec.Process
	mean := s.Mean.or(Number(0))
	ou := process.OU{
		Reversion:  size.matrix("process.reversion", s.Reversion, true),
		Mean:       size.vector("process.mean", mean),
		Volatility: size.matrix("process.volatility", s.Volatility, false),
		Start:      size.vector("process.start", s.Start.or(mean)),
	}
	if size.err != nil {
		return nil, size.err
	}
	if _, k := ou.Volatility.Dims(); k > MaxSize {
		return nil, wrong("process.volatility", "has %d columns, but there may be at most %d noises", k, MaxSize)
	}
	return p.onGrid("process.reversion", ou.On)
}

func (p *Problem) buildVAR(size *sizer) (process.Process, error) {
	s := p.Spec.Process
	v := process.VAR{
		Intercept:  size.vector("process.intercept", s.Intercept.or(Number(0))),
		Transition: size.matrix("process.transition", s.Transition, true),
		Covariance: size.matrix("process.covariance", s.Covariance, true),
		Start:      size.vector("process.start", s.Start),
	}
	if s.Starts.given() && (!s.Starts.isMatrix() && size.n > 1 || s.Starts.isMatrix() && s.Starts.Shape[1] != size.n) {
		size.fail("process.starts", s.Starts, fmt.Sprintf("rows of %d numbers", size.n))
	}
	if size.err != nil {
		return nil, size.err
	}
	rows := &process.Rows{Width: size.n, Values: s.Starts.Data, Breaks: s.Breaks}
	if s.Breaks != nil && slices.ContainsFunc(rows.Runs(), func(run [2]int) bool { return run[0] >= run[1] }) {
		return nil, wrong("process.breaks", "must ascend, and lie between 1 and the last of the %d rows of process.starts", rows.Len())
	}
	if s.Starts.given() {
		p.starts = rows
	}
	return p.onGrid("process.covariance", v.On)
}

func (p *Problem) buildSDE(size *sizer) (process.Process, error) {
	s := p.Spec.Process
	equation := process.SDE{Start: size.vector("process.start", s.Start), Noises: cmp.Or(s.Noises, size.n)}
	if err := cmp.Or(size.err, checkCount("process.noises", equation.Noises, MaxSize)); err != nil {
		return nil, err
	}
	var err error
	if equation.Solver, err = sde.ByName(s.Solver); err != nil {
		return nil, errorAt("process.solver", "%w", err)
	}
	xi, t, dw := graph.Input(size.n), graph.Shared(1), graph.Input(equation.Noises)
	scope := p.constants.With("xi", formula.Vector(xi, p.XiNames...)).With("t", formula.Number(t))
	drift, err := size.function("process.drift", s.Drift, scope, xi, t)
	if err != nil {
		return nil, err
	}
	diffusion, err := size.function("process.diffusion", s.Diffusion, scope.With("dw", formula.Vector(dw)), xi, t, dw)
	if err != nil {
		return nil, err
	}
	equation.Equation = sde.Equation{
		Drift:     func(xi, t graph.Value) graph.Value { return drift.at(xi, t) },
		Diffusion: func(xi, t, dw graph.Value) graph.Value { return diffusion.at(xi, t, dw) },
	}
	return p.onGrid("process.diffusion", equation.On)
}

// function compiles a formula that gives one number or n.
func (s *sizer) function(key, text string, scope formula.Scope, leaves ...graph.Value) (function, error) {
	value, err := compile(key, text, scope)
	switch {
	case err != nil || value.Len() == s.n:
	case value.Len() == 1:
		value = value.Repeat(s.n)
	default:
		err = wrong(key, "gives %d elements but %s; it must give one for each element of xi", value.Len(), s.reason)
	}
	return newFunction(value, leaves...), err
}

// onGrid builds a process, and blames key if that fails.
func (p *Problem) onGrid(key string, build func(process.Grid) (process.Process, error)) (process.Process, error) {
	built, err := build(p.Grid())
	if err != nil {
		return nil, errorAt(key, "%s: %w", key, err)
	}
	return built, nil
}
