package optimum

import (
	"slices"
	"sync"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sparse"
)

type (
	program = graph.Program[float64]
	machine = graph.Machine[float64]
)

// compiled is all that a problem's solvers share. It never changes.
type compiled struct {
	lagrangian
	problem *problem.Problem
	costLayout

	prepare   *program       // of a row: all that is free of x, and the limits that vary
	evaluate  *program       // of x, y and that: f, the Lagrangian's gradient, the helpers and c
	linearise *program       // of the same: the numbers of the matrix
	audit     *program       // of the same: the helpers and c, and the size of c's terms
	curve     *program       // of the matrix's numbers and a vector: the Hessian's product; nil unless it is matrix-free
	newton    func() *newton // compiled when first needed; nil unless the problem suits a lockstep

	givenSize, numbers int

	// The matrix is K = [H Jᵀ; J 0]. A matrix-free one has H's diagonal alone.
	entries  [][]sparse.Source // of each node, off the diagonal
	diagonal []int32
	analysis *sparse.Analysis

	variablesFirst bool    // in the order of elimination
	quadratic      bool    // the matrix is free of x and y
	constant       bool    // and the same on every row
	curved         bool    // some general row is not linear
	hasDomain      bool    // f or c is undefined for some x
	stepWork       float64 // of an evaluation and a solve, in the units of graph.Cost
	refreshWork    float64 // of a new matrix and its factor
	price          float64 // of turning to a better matrix, in steps
}

const (
	scalarWork = 5    // a multiplication outside the kernels, in the units of graph.Cost
	nodeWork   = 100  // the loops over the nodes in a step
	callWork   = 5000 // what any step takes
	// productsPrice is what solving a row by a Hessian's products takes, in steps with its diagonal.
	productsPrice = 100
)

// compile makes a problem's programs. With matrixFree they hold no Hessian, however cheap.
func compile(p *problem.Problem, l lagrangian, matrixFree bool) *compiled {
	f, y, gradient := l.form, l.y, l.gradient
	c := &compiled{lagrangian: l, problem: p, curved: slices.Contains(f.linear, false), hasDomain: graph.Concat(f.f, f.c).HasDomain(f.z)}
	numbers := c.layOutMatrix(matrixFree)
	c.numbers, c.constant = numbers.Len(), c.curve == nil && numbers.IsConstant()
	c.quadratic = c.curve == nil && !numbers.DependsOn(f.z) && !numbers.DependsOn(y)

	outputs := []graph.Value{f.f, gradient, graph.Concat(f.z.Slice(f.d, f.n), f.c), numbers, f.terms}
	outputs = graph.SubstituteAll(outputs, []graph.Value{f.z}, []graph.Value{f.lift})
	outputs, given, fixed := graph.Hoist(outputs, []graph.Value{p.Leaves.X, y})
	in := []graph.Value{p.Leaves.X, y, given}
	c.evaluate, c.linearise = graph.Compile[float64](in, outputs[:3]), graph.Compile[float64](in, outputs[3:4])
	c.audit, c.givenSize = graph.Compile[float64](in, []graph.Value{outputs[2], outputs[4]}), given.Len()
	row := []graph.Value{p.Leaves.Xi, p.Leaves.T, p.Leaves.Seen, p.Leaves.State}
	c.prepare = graph.Compile[float64](row, append([]graph.Value{fixed}, c.layOutCosts(f)...))

	// One path runs a product with a vector at about half the speed of one with a matrix.
	c.stepWork = 2*graph.Cost(outputs[:3]...) + 2*scalarWork*c.analysis.Entries + nodeWork*float64(f.n+f.m) + callWork
	c.refreshWork = graph.Cost(outputs[3]) + scalarWork*c.analysis.Work + nodeWork*float64(f.n+f.m)
	if c.price = c.refreshWork / c.stepWork; c.curve != nil {
		c.price = productsPrice
	}
	if c.suitsLockstep() {
		c.newton = sync.OnceValue(c.compileNewton)
	}
	return c
}
