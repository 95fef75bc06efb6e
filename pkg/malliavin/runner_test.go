package malliavin_test

import (
	"math"
	"slices"
	"testing"

	"github.com/spf-project/spf/internal/testmodel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/neural"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/malliavin"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// nudged returns the block with one element of one increment moved on every path, and ξ following it.
func nudged(p *problem.Problem, b *process.Block, step, noise int, by float64) *process.Block {
	moved := &process.Block{Lanes: b.Lanes, Steps: b.Steps, Paths: b.Paths, DW: slices.Clone(b.DW), Xi: slices.Clone(b.Xi)}
	for lane := range b.Lanes {
		moved.DWAt(step)[noise*b.Lanes+lane] += by
	}
	xi, t, dw := graph.Input(p.M), graph.Shared(1), graph.Input(p.K)
	machine := graph.Compile[float64]([]graph.Value{xi, t, dw}, []graph.Value{p.Process.Step(xi, t, dw)}).NewMachine()
	for j := 1; j <= b.Steps; j++ {
		machine.Run(b.Lanes, [][]float64{moved.XiAt(j - 1), {p.Time(j - 1)}, moved.DWAt(j)}, [][]float64{moved.XiAt(j)})
	}
	return moved
}

func TestDerivativesEqualFiniteDifferences(t *testing.T) {
	for _, c := range testmodel.Cases(t) {
		for _, settings := range []neural.Settings{{Follower: neural.Paper}, {Follower: neural.Tracking, Corrections: 2}} {
			if settings.Follower == neural.Tracking && c.Problem.Constrained() {
				continue
			}
			t.Run(c.Name+"/"+settings.Follower, func(t *testing.T) {
				model := c.Model(t, settings)
				checkDerivatives(t, model, c.Paths(t, 5), 0)
				checkDerivatives(t, model, c.Paths(t, 1), 2)
			})
		}
	}
}

func checkDerivatives(t *testing.T, model *neural.Model, b *process.Block, lags int) {
	const step = 1e-6
	p := model.Problem
	f, err := model.Follower()
	if err != nil {
		t.Fatal(err)
	}
	runner, err := malliavin.New(model, p.Process, p.Steps, lags)
	if err != nil {
		t.Fatal(err)
	}
	rows := [2][][]float64{{nil}, {nil}} // of dx and dxi, by step: [lane][lag][element][noise]
	runner.Start()
	testmodel.Follow(t, f, p, b, func(tick follower.Tick, lastX []float64) {
		if err := runner.Step(tick, lastX, make([]float64, len(lastX))); err != nil {
			t.Fatal(err)
		}
		if lags > 0 && runner.Entries() != min(tick.Step, lags) {
			t.Fatalf("step %d has %d entries", tick.Step, runner.Entries())
		}
		for n, d := range []*malliavin.Derivative{&runner.DX, &runner.DXi} {
			stride := runner.Entries() * []int{p.D, p.M}[n] * p.K
			rows[n] = append(rows[n], make([]float64, stride*b.Lanes))
			d.Write(rows[n][tick.Step], stride)
		}
	})
	for i := 1; i <= p.Steps; i++ {
		for noise := range p.K {
			up, down := nudged(p, b, i, noise, step), nudged(p, b, i, noise, -step)
			above := [][]float64{testmodel.Follow(t, f, p, up, nil), up.Xi}
			below := [][]float64{testmodel.Follow(t, f, p, down, nil), down.Xi}
			for n, width := range []int{p.D, p.M} {
				for at := i * width * b.Lanes; at < len(above[n]); at++ {
					j, element, lane := at/b.Lanes/width, at/b.Lanes%width, at%b.Lanes
					if lags > 0 && j-i >= lags {
						break
					}
					got := rows[n][j][lane*len(rows[n][j])/b.Lanes+((j-i)*width+element)*p.K+noise]
					if want := (above[n][at] - below[n][at]) / (2 * step); !(math.Abs(got-want) <= 1e-6*(1+math.Abs(want))) {
						t.Fatalf("%s at step %d by increment %d: %v, not %v", []string{"dx", "dxi"}[n], j, i, got, want)
					}
				}
			}
		}
	}
}
