package eval

import (
	"math"

	"github.com/spf-project/spf/pkg/process"
)

// A Spread measures how much the optimum varies over paths and steps 1..N. It is the unit of
//
//	relative distance = mean |x − x*|² / mean |x* − mean x*|²
type Spread struct {
	elements []moments
	n        int
}

// Add takes a block whose X is the optimum, path by path.
func (s *Spread) Add(b *process.Block) {
	if s.elements == nil {
		s.elements = make([]moments, len(b.XAt(0))/b.Lanes)
	}
	for lane := range b.Lanes {
		for j := 1; j <= b.Steps; j++ {
			s.n++
			best, share := b.XAt(j), 1/float64(s.n)
			for i := range s.elements {
				s.elements[i].add(best[i*b.Lanes+lane], share)
			}
		}
	}
}

// Variance is the mean of |x* − its mean|², or NaN if the optimum moves by no more than rounding.
func (s *Spread) Variance() float64 {
	const rounding = 1e-26 // relative, squared
	sum := 0.0
	for _, m := range s.elements {
		if v := m.squares / float64(s.n); v > rounding*m.mean*m.mean {
			sum += v
		}
	}
	if sum == 0 {
		return math.NaN()
	}
	return sum
}
