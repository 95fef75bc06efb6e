package optimum

import (
	"math"
	"slices"

	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sparse"
)

type program = graph.Program[float64]

// compiled is all that a problem's solvers share. It never changes.
type compiled struct {
	*form
	problem *problem.Problem
	costLayout

	prepare   *program // of a row: all that is free of x, and the limits that vary
	evaluate  *program // of x, y and that: f, the Lagrangian's gradient, the helpers and c
	linearise *program // of the same: the numbers of the matrix
	audit     *program // of the same: the helpers and c, and the size of c's terms
	curve     *program // of the matrix's numbers and a vector: the Hessian's product; nil unless it is matrix-free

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
	// A Hessian is used through its products where factoring costs more than this many gradients, and than mostFreeWork.
	// TestALargeMeshIsMatrixFree needs them.
	gradientsPerFactor, mostFreeWork = 100, 4e6
	// productsPrice is what solving a row by a Hessian's products takes, in steps with its diagonal.
	productsPrice = 100
	// mostDense bounds the side of a dense Hessian, and mostWork the factoring of any.
	mostDense, mostWork = 4000, 2e10
)

func compile(p *problem.Problem) *compiled {
	f := newForm(p)
	c := &compiled{form: f, problem: p, curved: slices.Contains(f.linear, false), hasDomain: graph.Concat(f.f, f.c).HasDomain(f.z)}
	y := graph.Input(f.m)
	gradient := graph.Pullback{Of: []graph.Value{f.f, f.c}, Seeds: []graph.Value{graph.Const(1), y}}.To([]graph.Value{f.z}, nil)[0]
	numbers := c.layOutMatrix(gradient)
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
	return c
}

// layOutMatrix chooses a dense, sparse or matrix-free Hessian, and returns the expression for K's numbers.
func (c *compiled) layOutMatrix(gradient graph.Value) graph.Value {
	denseWork, budget := math.Inf(1), mostEntries
	if c.n <= mostDense {
		denseWork = graph.Cost(graph.Tangent(gradient, c.z, graph.Leaf(graph.Shape{Len: c.n, Dirs: graph.Extent{Fixed: c.n}, PerPath: true})))
		budget = int(min(denseWork/scalarWork, mostEntries))
	}
	var hessian block
	factored, isSparse := graph.SparseJacobian(gradient, c.z, budget)
	if isSparse {
		hessian.pattern, hessian.values = factored.Entries(func(row, col int32) bool { return row >= col })
	}
	allowed := mostWork
	switch {
	case c.n <= mostDense && (!isSparse || !hessian.values.IsConstant() && graph.Cost(hessian.values) > denseWork):
		hessian, allowed = denseJacobian(gradient, c.z), math.Inf(1)
	case isSparse && !hessian.values.IsConstant():
		allowed = min(allowed, max(gradientsPerFactor*graph.Cost(gradient)/scalarWork, mostFreeWork))
	}
	if hessian.pattern != nil {
		if numbers := c.analyse(hessian, allowed); c.analysis != nil {
			return numbers
		}
	}

	if isSparse {
		hessian.pattern, hessian.values = factored.Entries(func(row, col int32) bool { return row == col })
	} else { // the mean of the diagonal, from one product with a vector of signs
		signs := make([]float64, c.n)
		for i := range signs {
			signs[i] = math.Copysign(1, scatter(0, i))
		}
		probe := graph.Const(signs...)
		hessian = block{sparse.Identity(c.n), graph.Tangent(gradient, c.z, probe).Mul(probe).Mean().Repeat(c.n)}
	}
	numbers, v := c.analyse(hessian, math.Inf(1)), graph.Input(c.n)
	product, leaf, fixed := graph.Hoist([]graph.Value{graph.Tangent(gradient, c.z, v)}, []graph.Value{v})
	all := graph.Input(numbers.Len() + fixed.Len())
	c.curve = graph.Compile[float64]([]graph.Value{all, v},
		graph.SubstituteAll(product, []graph.Value{leaf}, []graph.Value{all.Slice(numbers.Len(), all.Len())}))
	return graph.Concat(numbers, fixed)
}

// analyse lays out K for the lower triangle of a Hessian, and orders it if factoring takes at most the given work.
func (c *compiled) analyse(hessian block, work float64) (numbers graph.Value) {
	nodes := c.n + c.m
	var entries []sparse.Entry
	for i := range int32(nodes) {
		entries = append(entries, sparse.Entry{Row: i, Col: i}) // number 0 is a zero, for the diagonal where H has none
	}
	parts, first, at := []graph.Value{graph.Const(0)}, int32(0), 1.0
	for _, b := range append([]block{hessian}, c.jacobians...) {
		b.pattern.Each(func(row, col int32, _ float64) {
			if row += first; row >= col {
				entries = append(entries, sparse.Entry{Row: row, Col: col, Value: at})
			}
			if row > col {
				entries = append(entries, sparse.Entry{Row: col, Col: row, Value: at})
			}
			at++
		})
		parts, first = append(parts, b.values), first+int32(b.pattern.Rows)
	}
	pattern := sparse.FromEntries(nodes, nodes, entries)
	numbers = graph.Concat(parts...)
	if c.analysis = sparse.Analyse(pattern, nodes, work); c.analysis != nil {
		// With the variables first, no pivot is δ alone, which then can be tiny. That is worth some fill.
		if c.m > 0 && numbers.IsConstant() {
			if first := sparse.Analyse(pattern, c.n, 2*c.analysis.Work); first != nil {
				c.analysis, c.variablesFirst = first, true
			}
		}
		c.entries, c.diagonal = make([][]sparse.Source, nodes), make([]int32, nodes)
		all := make([]sparse.Source, 0, len(pattern.Index))
		pattern.Each(func(row, col int32, at float64) {
			if row == col {
				c.diagonal[row] = int32(at)
				return
			}
			all = append(all, sparse.Source{Col: col, At: int32(at)})
			c.entries[row] = all[len(all)-len(c.entries[row])-1:]
		})
	}
	return numbers
}
