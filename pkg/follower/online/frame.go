package online

import (
	"cmp"
	"math"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Frame is the units in which a learner works, so that those of x and f do not matter.
type Frame struct {
	Centre []float64 // the best constant, or the mean of the optimum
	Start  []float64 // x₀ of an online problem: the best constant of all its rows
	metric           // of a curvature that is about the Hessian
	Noise  float64   // the root mean square of the whitened gradient's elements
	Gain   float64   // the untrained network's step, as a share of Newton's
}

// Survey measures a frame on some paths. Those of a sampled problem have the optimum as their X.
// The centre is that of the early ones among them, so that the others can validate it.
func Survey(p *problem.Problem, early, blocks []*process.Block) (f *Frame, err error) {
	f = &Frame{Gain: 1}
	var at []float64
	if p.Online {
		f.Centre, f.metric, err = surveyRows(p, early, blocks)
		if at, f.Start = f.Centre, f.Centre; err == nil && len(early) < len(blocks) {
			f.Start, err = BestConstant(p, blocks)
		}
	} else if f.Centre, err = newMeter(p, func(_, _ graph.Value) graph.Value { return p.Leaves.X }).at(nil, blocks); err == nil {
		f.Start = f.Centre
		f.metric, err = hessianMetric(p, blocks)
	}
	if err != nil {
		return nil, err
	}
	square, err := newMeter(p, func(last, eps graph.Value) graph.Value { return f.whiten(seen(p, last, eps)).Square().Mean() }).at(at, blocks)
	if err != nil {
		return nil, err
	}
	if f.Noise = cmp.Or(math.Sqrt(square[0]), 1); math.IsNaN(0 * f.Noise) {
		return nil, errNoLoss
	}
	return f, nil
}

// surveyRows finds the best constant, and the gradients' metric there. A row's curvature has rank 1
// in most losses, so the metric is scaled as the Hessian's by 2d times the step that halves a row's own slope.
func surveyRows(p *problem.Problem, early, blocks []*process.Block) (centre []float64, m metric, err error) {
	const (
		ridge   = 0.3 // of the diagonal: later rows may part features that move together in these
		octaves = 60  // to either side
	)
	if centre, err = BestConstant(p, early); err != nil {
		return nil, m, err
	}
	if m, err = gradientMetric(p, centre, blocks, nil, ridge); err != nil {
		return nil, m, err
	}
	length := graph.Shared(1)
	slopes := newMeter(p, func(last, eps graph.Value) graph.Value {
		g := seen(p, last, eps)
		move := m.solve(g)
		return graph.Concat(seen(p, last.Sub(move.Mul(length)), eps).Dot(move), g.Dot(move))
	}, length)
	low, high := -1.0*octaves, 1.0*octaves
	for high-low > 0.5 {
		middle := (low + high) / 2
		slopes.knobs[0] = math.Exp2(middle)
		if s, err := slopes.at(centre, blocks); err == nil && s[0] > s[1]/2 {
			low = middle
		} else {
			high = middle
		}
	}
	if high == octaves || low == -octaves { // the loss is linear, or flat
		return centre, m, nil
	}
	return centre, m.scaled(math.Sqrt(2 * float64(p.D) * math.Exp2(low))), nil
}

// Tensors returns the frame as a model file holds it.
func (f *Frame) Tensors() []follower.Tensor {
	rows := 1
	if dense(f.d) {
		rows = f.d
	}
	return []follower.Tensor{
		{Name: "frame.centre", Rows: 1, Cols: f.d, Data: f.Centre},
		{Name: "frame.start", Rows: 1, Cols: f.d, Data: f.Start},
		{Name: "frame.root", Rows: rows, Cols: f.d, Data: f.root},
		{Name: "frame.scales", Rows: 1, Cols: 2, Data: []float64{f.Noise, f.Gain}},
	}
}

// LoadFrame undoes Tensors. It fails if one is missing, not finite, or of the wrong shape for the problem.
func LoadFrame(p *problem.Problem, tensors []follower.Tensor) (*Frame, error) {
	var parts [][]float64
	for _, t := range (&Frame{metric: metric{d: p.D}}).Tensors() {
		data, err := t.In(tensors)
		if err != nil {
			return nil, err
		}
		parts = append(parts, data)
	}
	return &Frame{Centre: parts[0], Start: parts[1], metric: metric{p.D, parts[2]}, Noise: parts[3][0], Gain: parts[3][1]}, nil
}

// pull is the normal map at a point z whose decision is x = prox(z), for the gradient g at x (Robinson, 1992):
//
//	g + (z − x)/η
//
// Its mean is zero just at the optimum. So any matrix may multiply it, and z cannot run away behind a bound.
func (f *Frame) pull(p *problem.Problem, g, z graph.Value) graph.Value {
	if !p.Constrained() && !hasGeneral(p) {
		return g
	}
	return g.Add(z.Sub(p.Leaves.X).Div(f.eta(p)))
}

func (f *Frame) eta(p *problem.Problem) graph.Value { return graph.Const(f.Steps(p)...) }

// behind is a point z with prox(z) = x, for a feasible x.
func (f *Frame) behind(p *problem.Problem, x graph.Value) graph.Value {
	if p.L1 == 0 || p.Simplex {
		return x
	}
	zero := graph.Const(0)
	return x.Add(zero.Less(x).Sub(x.Less(zero)).Mul(f.eta(p).Scale(p.L1)))
}
