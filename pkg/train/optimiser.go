package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/neural"
	"github.com/spf-project/spf/pkg/graph"
)

// An optimiser moves one tensor, of rows × cols, against its gradient.
type optimiser struct {
	rate  float64 // the largest learning rate
	beta2 float64 // the decay of the second moment
	// rule returns the step for a unit rate, and the new state. debias is 1/(1 − βⁿ) for each of the two moments.
	rule func(g graph.Matrix, state *memory, debias graph.Value) graph.Value
	// tend is work on the state that is no expression. It may be nil.
	tend func(state []float64, rows, cols, count int)
}

// The decay of the gradient's moments.
const beta1, amsgradBeta2, soapBeta2 = 0.9, 0.999, 0.99

// A memory is an optimiser's state, one vector from which a rule takes the parts that it needs.
type memory struct {
	before, after []graph.Value
}

// keep adds a part of n elements, and returns its next value.
func (m *memory) keep(n int, next func(before graph.Value) graph.Value) graph.Value {
	before := graph.Shared(n)
	after := next(before)
	m.before, m.after = append(m.before, before), append(m.after, after)
	return after
}

// average adds a moving average of v.
func (m *memory) average(v graph.Value, beta float64) graph.Value {
	return m.keep(v.Len(), func(before graph.Value) graph.Value { return before.Scale(beta).Add(v.Scale(1 - beta)) })
}

// adam is the first moment over the root of the second. The floor is relative, so the loss may have any scale.
func adam(first, second, debias graph.Value) graph.Value {
	second = second.Add(second.Mean().Scale(1e-10).Shift(1e-300))
	return first.Mul(debias.Slice(0, 1)).Div(second.Mul(debias.Slice(1, 2)).Sqrt())
}

// amsgrad is Adam with the largest second moment so far (Reddi, Kale and Kumar, 2018).
var amsgrad = optimiser{rate: 3e-2, beta2: amsgradBeta2, rule: func(g graph.Matrix, state *memory, debias graph.Value) graph.Value {
	first, second := state.average(g.Flat(), beta1), state.average(g.Flat().Square(), amsgradBeta2)
	return adam(first, state.keep(second.Len(), second.Max), debias)
}}

// soap is Adam in the eigenbases of the averages of G·Gᵀ and Gᵀ·G (Vyas et al., 2024).
// Its state starts with each side's basis, as rows, and that side's average.
var soap = optimiser{rate: 1e-2, beta2: soapBeta2, tend: turnBases, rule: func(g graph.Matrix, state *memory, debias graph.Value) graph.Value {
	into, back := func(m graph.Matrix) graph.Matrix { return m }, func(m graph.Matrix) graph.Matrix { return m }
	for side, m := range []graph.Matrix{g, g.T()} {
		n := m.Rows()
		if !hasBasis(n) {
			continue
		}
		q := state.keep(n*n, func(basis graph.Value) graph.Value { return basis }).Matrix(n, n)
		state.average(m.Mul(m.T()).Flat(), soapBeta2)
		in, out := into, back
		if side == 0 {
			into, back = q.Mul, q.T().Mul
		} else {
			into, back = func(m graph.Matrix) graph.Matrix { return in(m).Mul(q.T()) }, func(m graph.Matrix) graph.Matrix { return out(m).Mul(q) }
		}
	}
	first := into(state.average(g.Flat(), beta1).Matrix(g.Rows(), g.Cols())).Flat()
	step := adam(first, state.average(into(g).Flat().Square(), soapBeta2), debias)
	// Just after a basis has turned, the second moment may be too small.
	step = step.Min(graph.Const(1)).Max(graph.Const(-1))
	return back(step.Matrix(g.Rows(), g.Cols())).Flat()
}}

// hasBasis reports whether a side of n is worth its n³ work.
func hasBasis(n int) bool { return n > 1 && n <= 256 }

// turnBases takes a step of orthogonal iteration, less often as the averages settle.
func turnBases(state []float64, rows, cols, count int) {
	if count%min(1+count/20, 50) != 0 {
		return
	}
	for _, n := range []int{rows, cols} {
		if !hasBasis(n) {
			continue
		}
		basis, average, turned := state[:n*n], state[n*n:2*n*n], make([]float64, n)
		state = state[2*n*n:]
		shift := 1e-9*floats.Norm(average, 1)/float64(n) + 1e-100 // keeps the rank full
		for i := range n {
			q := basis[i*n : (i+1)*n]
			if count == 0 {
				q[i] = 1
			}
			for r := range turned {
				turned[r] = floats.Dot(average[r*n:(r+1)*n], q) + shift*q[r]
			}
			for earlier := range i {
				other := basis[earlier*n : (earlier+1)*n]
				floats.AddScaled(turned, -floats.Dot(turned, other), other)
			}
			floats.ScaleTo(q, 1/floats.Norm(turned, 2), turned)
		}
	}
}

// A descent is an optimiser at work on one tensor.
type descent struct {
	optimiser
	follower.Tensor // the state
	rows, cols      int
	machine         *graph.Machine[float64]
	next            []float64
}

func (o optimiser) on(w neural.Weight) *descent {
	var state memory
	g, scalars := graph.Shared(w.Leaf.Len()), graph.Shared(3)
	moved := w.Leaf.Sub(o.rule(g.Matrix(w.Rows, w.Cols), &state, scalars.Slice(1, 3)).Mul(scalars.Slice(0, 1)))
	after := graph.Concat(state.after...)
	before, size := graph.Shared(after.Len()), after.Len()
	program := graph.CompileShaped[float64]([]graph.Value{w.Leaf, g, before, scalars},
		graph.SubstituteAll([]graph.Value{moved, after}, state.before, before.Split(state.before)))
	return &descent{
		optimiser: o, Tensor: follower.Tensor{Name: "optimiser." + w.Name, Rows: 1, Cols: size, Data: make([]float64, size)},
		rows: w.Rows, cols: w.Cols, machine: program.NewMachine(), next: make([]float64, size),
	}
}

// step moves the weights, after count earlier steps, at the given share of the largest rate.
func (d *descent) step(weights, gradient []float64, share float64, count int) {
	if d.tend != nil {
		d.tend(d.Data, d.rows, d.cols, count)
	}
	n := float64(count + 1)
	scalars := []float64{share * d.rate, 1 / (1 - math.Pow(beta1, n)), 1 / (1 - math.Pow(d.beta2, n))}
	d.machine.Run(1, [][]float64{weights, gradient, d.Data, scalars}, [][]float64{weights, d.next})
	d.Data, d.next = d.next, d.Data
}
