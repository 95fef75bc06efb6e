package formula

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/spf-project/spf/pkg/graph"
)

// A function takes one argument or two. One that reduces gives a number.
type function struct {
	one     func(v graph.Value) graph.Value
	two     func(v, w graph.Value) graph.Value
	reduces bool
}

var functions = map[string]function{
	"sum":       {one: graph.Value.Sum, reduces: true},
	"mean":      {one: graph.Value.Mean, reduces: true},
	"logsumexp": {one: graph.Value.LogSumExp, reduces: true},
	"dot":       {two: graph.Value.Dot, reduces: true},
	"min":       {two: graph.Value.Min},
	"max":       {two: graph.Value.Max},
	"exp":       {one: graph.Value.Exp},
	"log":       {one: graph.Value.Log},
	"sqrt":      {one: graph.Value.Sqrt},
	"abs":       {one: graph.Value.Abs},
	"sin":       {one: graph.Value.Sin},
	"cos":       {one: graph.Value.Cos},
	"tanh":      {one: graph.Value.Tanh},
	"sigmoid":   {one: graph.Value.Sigmoid},
	"softplus":  {one: graph.Value.Softplus},
}

func (c compiler) call(n ast.Node, name string, args []ast.Node) (Term, error) {
	f, known := functions[name]
	switch {
	case name == "transpose":
		return c.transpose(n, args)
	case !known:
		return Term{}, c.errorAt(n, "%s is not a function; the functions are %s, transpose", name, list(slices.Sorted(maps.Keys(functions))))
	case f.one != nil && len(args) != 1:
		return Term{}, c.errorAt(n, "%s takes one argument, not %d", name, len(args))
	case f.two != nil && len(args) != 2:
		return Term{}, c.errorAt(n, "%s takes two arguments, not %d", name, len(args))
	}
	a, err := c.vector(args[0])
	if err != nil {
		return Term{}, err
	}
	if f.one != nil {
		return Term{value: f.one(a.value), number: a.number || f.reduces}, nil
	}
	b, err := c.vector(args[1])
	if err != nil {
		return Term{}, err
	}
	if !broadcasts(a, b) {
		return Term{}, c.mismatch(n, args[0], args[1], a, b, "the sizes must agree")
	}
	result := elementwise(f.two, a, b)
	result.number = result.number || f.reduces
	return result, nil
}

func (c compiler) transpose(n ast.Node, args []ast.Node) (Term, error) {
	if len(args) != 1 {
		return Term{}, c.errorAt(n, "transpose takes one argument, not %d", len(args))
	}
	a, err := c.term(args[0])
	if err != nil {
		return Term{}, err
	}
	if a.matrix == nil {
		return Term{}, c.errorAt(n, "transpose takes a matrix, but %s %s; for two vectors use dot(a, b)", quote(args[0]), a.shape())
	}
	return a.matrix.transpose().term(), nil
}
