package online

import (
	"sync"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sparse"
)

func classic(p *problem.Problem, f *Frame, memory int, tuning follower.Tuning) Rule {
	r := newRule(p, memory)
	r.Start, r.Eta, r.tuning = f.Centre, graph.Const(0), tuning
	return r
}

// Constant stays at the frame's centre.
func Constant(p *problem.Problem, f *Frame) Rule {
	r := classic(p, f, 0, follower.Tuning{})
	r.First, r.Next, r.Point = graph.Const(), r.Memory, graph.Const(f.Centre...)
	return r
}

// PSG takes one proximal gradient step a row, and decides on a running average:
//
//	wⱼ = prox(wⱼ₋₁ − step·gⱼ(wⱼ₋₁))     xⱼ = keep·xⱼ₋₁ + (1 − keep)·wⱼ
//
// Under general constraints only x is projected, so there w is x.
func PSG(p *problem.Problem, f *Frame, firstStep float64) Rule {
	r := classic(p, f, p.D, follower.Tuning{Step: firstStep, Averages: !hasGeneral(p)})
	x, w := p.Leaves.X, r.Memory
	if hasGeneral(p) {
		w = x
	}
	r.First, r.Next = x, w.Sub(seen(p, w, r.Eps).Mul(r.step))
	if r.Point, r.Eta = r.Next, r.step; !hasGeneral(p) {
		r.Next = optimum.Prox(p, r.Next, r.step)
		r.Point, r.Eta = r.Next.Add(x.Sub(r.Next).Mul(r.keep)), graph.Const(0)
	}
	return r
}

// Newton is the recursive Newton method with forgetting, in the frame's units, where A starts as I:
//
//	Aⱼ = keep·Aⱼ₋₁ + (1 − keep)·Hⱼ     zⱼ = zⱼ₋₁ − step·(1 − keep)·(Aⱼ + ridge·I)⁻¹·gⱼ     xⱼ = prox(zⱼ)
//
// With step 1 and no ridge it is recursive least squares on a quadratic. A wild row may have a long
// gradient and no curvature, so g is cut as the network's is. It needs d ≤ MaxDense.
func Newton(p *problem.Problem, f *Frame, firstKeep float64) Rule {
	d, x := p.D, p.Leaves.X
	r := classic(p, f, d+d*d, follower.Tuning{Step: 1, Averaging: firstKeep, Averages: true})
	z, a, identity := r.Memory.Slice(0, d), r.Memory.Slice(d, d+d*d), graph.Basis(d).Columns().Flat()
	g, share := seen(p, x, r.Eps), r.keep.Neg().Shift(1)
	hessian := f.whiten(graph.Tangent(g, x, f.unwhiten(graph.Basis(d)))).Broadcast(graph.Basis(d).Shape()).Columns().Flat()
	a = a.Mul(r.keep).Add(hessian.Mul(share))
	u, shrink := shorten(f.whiten(f.pull(p, g, z)).Scale(1 / f.Noise))
	move := graph.Opaque(graph.Concat(u.Mul(shrink.Scale(f.Noise)), a.Add(identity.Mul(r.ridge))), d, solve)
	r.Point, r.Eta = z.Sub(f.unwhiten(move).Mul(r.step.Mul(share))), f.eta(p)
	r.First, r.Next = graph.Concat(f.behind(p, x), identity), graph.Concat(r.Point, a)
	return r
}

var factors = sync.Pool{New: func() any { return new(factor) }}

type factor struct {
	sparse.DenseLDL
	row []float64
}

// solve writes A⁻¹·g for g and A one after the other, or g itself if A is not positive definite.
func solve(move, in []float64) {
	d, f := copy(move, in), factors.Get().(*factor)
	defer factors.Put(f)
	f.Resize(0)
	for i := range d {
		f.row = append(f.row[:0], in[d+i*d:][:i+1]...)
		f.Append(f.row)
	}
	if f.Negatives() == 0 {
		f.Solve(move)
	}
}
