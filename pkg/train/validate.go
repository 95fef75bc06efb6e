package train

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/follower"
)

// score is the model's relative distance from the optimum on the validation
// paths, or +Inf if a decision is not finite. The spread is the pilot's.
func (s *source) score(m *follower.Model) (float64, error) {
	f, err := m.Follower()
	if err != nil {
		return 0, err
	}
	distances, decisions := make([]float64, len(s.validation)), 0
	err = parallel.For(len(s.validation), func(_, i int) error {
		b, f := s.validation[i], f.Clone()
		x := make([]float64, len(b.XAt(0)))
		if copy(x, b.X); s.p.Start != nil {
			if err := s.newStarter()(b.Block, x); err != nil {
				return err
			}
		}
		for j := 1; j <= b.Steps; j++ {
			if err := f.Step(follower.TickAt(s.p, b.Block, j), x); err != nil {
				return err
			}
			for n, best := range b.XAt(j) {
				distances[i] += (x[n] - best) * (x[n] - best)
			}
		}
		return nil
	})
	if errors.Is(err, follower.ErrNotFinite) {
		return math.Inf(1), nil
	}
	for _, b := range s.validation {
		decisions += b.Lanes * b.Steps
	}
	spread := m.Tensor("x.scale")
	return floats.Sum(distances) / float64(decisions) / floats.Dot(spread, spread), err
}
