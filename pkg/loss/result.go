package loss

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Result is an estimate of the energy. Weight's second part is unbiased, so it may fall below zero.
type Result struct {
	Estimator             Estimator
	Paths                 int
	Energy, First, Second float64
	StdErr                float64 // of the energy; NaN if there are too few paths

	Times                     []float64   // tⱼ, j = 0..N
	FirstByStep, SecondByStep []float64   // firstⱼ and secondⱼ; zero at step 0
	ByIncrement               [][]float64 // [j][i−1] = |E[Hⱼ·Dᵢxⱼ + Cⱼ·Dᵢξⱼ]|², i = 1..j
}

// Result estimates the energy from the paths so far.
func (a *Accumulator) Result() (*Result, error) {
	if err := a.flush(); err != nil {
		return nil, err
	}
	all := a.newGroup()
	groups := a.groups[:min(a.turn, len(a.groups))]
	for _, g := range groups {
		all.add(1, g)
	}
	switch {
	case all.paths == 0:
		return nil, errors.New("there are no paths")
	case all.paths == 1 && a.estimator == Weight && a.p.K > 0:
		return nil, errors.New("the weight estimator needs two paths, and there is one; simulate more, or add spf-malliavin for the flow estimator")
	}
	r := a.estimate(all)

	// The jackknife for groups of unequal size: with q = paths / the group's paths, a group's
	// pseudo-value is q·energy − (q − 1)·(the energy without it), of variance (q − 1)·StdErr².
	pseudo, centre := make([]float64, len(groups)), 0.0
	share := func(i int) float64 { return float64(all.paths) / float64(groups[i].paths) }
	for i, g := range groups {
		all.add(-1, g)
		without := a.estimate(all).Energy
		all.add(1, g)
		pseudo[i] = share(i)*r.Energy - (share(i)-1)*without
		centre += pseudo[i] / share(i)
	}
	for i, value := range pseudo {
		r.StdErr += (value - centre) * (value - centre) / (share(i) - 1) / float64(len(groups))
	}
	r.StdErr = math.Sqrt(r.StdErr)
	return r, nil
}

// estimate squares a group's means. For Weight it leaves out each path's product with itself.
func (a *Accumulator) estimate(g group) *Result {
	n, k, h, paths := len(a.times), a.p.K, a.p.H, float64(g.paths)
	r := &Result{
		Estimator: a.estimator, Paths: g.paths, Times: a.times,
		FirstByStep: make([]float64, n), SecondByStep: make([]float64, n), ByIncrement: make([][]float64, n),
	}
	pairs := paths * paths
	if a.estimator == Weight {
		pairs -= paths
	}
	for j := 1; j < n; j++ {
		first, second, own := g.steps[j][0], g.steps[j][1], g.steps[j][2]
		squares := make([]float64, j)
		for direction := range j * k {
			square := -own[direction]
			for at := direction; at < len(second); at += j * k {
				square += second[at] * second[at]
			}
			squares[direction/k] += square / pairs
		}
		if a.estimator == Flow {
			slices.Reverse(squares) // its directions start with the latest increment
		}
		r.FirstByStep[j], r.SecondByStep[j], r.ByIncrement[j] = floats.Dot(first, first)/(paths*paths), h*floats.Sum(squares), squares
	}
	r.First, r.Second = h*floats.Sum(r.FirstByStep), h*floats.Sum(r.SecondByStep)
	r.Energy = r.First + r.Second
	return r
}
