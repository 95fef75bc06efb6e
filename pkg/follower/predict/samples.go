package predict

import (
	"math"
	"slices"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// Samples are the steps of some paths that were solved exactly, to which a prediction is fitted.
type Samples struct {
	inputs
	d         int
	last, now []float64 // the inputs, sample after sample
	rows      []int     // of each sample, in the traces; the row before is its last
	traces    []trace   // by node
}

// A trace is a node's values in every row, and the size of their steps.
type trace struct {
	position, force []float64
	moves, pushes   meanSquare // of the position, off a kink; of the force, on one
}

type meanSquare struct{ sum, count float64 }

func (m *meanSquare) add(v float64) { m.sum, m.count = m.sum+v*v, m.count+1 }

// weight is one over the root mean square, or 0 if that is only the rounding of the values.
func (m meanSquare) weight(values []float64) float64 {
	const rounding = 1e-9
	if size := math.Sqrt(m.sum / m.count); size > rounding*max(slices.Max(values), -slices.Min(values)) {
		return 1 / size
	}
	return 0
}

// NewSamples returns an empty set.
func NewSamples(p *problem.Problem) *Samples { return &Samples{inputs: inputsOf(p), d: p.D} }

// Len is the number of samples.
func (s *Samples) Len() int { return len(s.rows) }

// Numbers is how many the samples hold.
func (s *Samples) Numbers() int { return 2 * s.Len() * (len(s.traces) + s.size()) }

// Add takes the row, of one lane, that a solver has just done.
func (s *Samples) Add(tick follower.Tick, solver *optimum.Solver, path *optimum.Path) {
	position, force := path.Point()
	if s.traces == nil {
		s.traces = make([]trace, len(position))
	}
	row := len(s.traces[0].position)
	for node := range s.traces {
		t := &s.traces[node]
		if t.position, t.force = append(t.position, position[node]), append(t.force, force[node]); tick.Step == 0 {
			continue
		}
		if _, slopes := solver.Stairs(node); slices.Contains(slopes, force[node]) {
			t.moves.add(position[node] - t.position[row-1])
		} else {
			t.pushes.add(force[node] - t.force[row-1])
		}
	}
	if tick.Step > 0 {
		s.last, s.now = s.gather(s.last, s.now, tick, 0)
		s.rows = append(s.rows, row)
	}
}

// outputs lists the nodes that moved and that a search starts from.
func (s *Samples) outputs() (outputs []output) {
	for node, t := range s.traces {
		if alpha, beta := t.moves.weight(t.position), t.pushes.weight(t.force); beta > 0 || alpha > 0 && node < s.d {
			outputs = append(outputs, output{node, alpha, beta, node < s.d})
		}
	}
	return outputs
}

// scales measures each input's centre, spread and step.
func (s *Samples) scales() []float64 {
	k, n := s.size(), float64(s.Len())
	scales := make([]float64, 3*k)
	for i := range k {
		var centre, spread, step float64
		for at := i; at < len(s.now); at += k {
			centre += s.now[at] / n
		}
		for at := i; at < len(s.now); at += k {
			off, change := s.now[at]-centre, s.now[at]-s.last[at]
			spread, step = spread+off*off/n, step+change*change/n
		}
		scales[i], scales[k+i], scales[2*k+i] = centre, math.Sqrt(max(spread, step)), math.Sqrt(step)
	}
	return scales
}

// changes is that of an output's place in each sample.
func (s *Samples) changes(o output) []float64 {
	values, t := make([]float64, s.Len()), &s.traces[o.node]
	for i, row := range s.rows {
		values[i] = o.alpha*(t.position[row]-t.position[row-1]) + o.beta*(t.force[row]-t.force[row-1])
	}
	return values
}
