package eval

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/optimum"
)

// samples is the number of paths that a Result shows.
const samples = 3

// A tally adds up sheets path by path, so its sums do not depend on how paths were grouped.
type tally struct {
	Result
	scores []score
	spread []moments // of each element of the optimum
}

// A score is one entrant's running totals.
type score struct {
	distance, suboptimality             moments // of the paths' means
	distanceByStep, suboptimalityByStep []moments
	distances                           histogram
	elapsed                             time.Duration
	fault                               string // the first reason for an undefined score
	infeasible                          bool
}

func (t *tally) add(s *sheet) {
	d, rows := len(s.row(s.best, 0))/s.Lanes, len(s.times)
	if t.Paths == 0 {
		t.Times, t.scores, t.spread = slices.Clone(s.times), make([]score, len(s.marks)), make([]moments, d)
		for i := range t.scores {
			t.scores[i].distanceByStep, t.scores[i].suboptimalityByStep = make([]moments, rows), make([]moments, rows)
		}
	}
	t.Lost += s.lost
	for i := range t.scores {
		t.scores[i].add(s, &s.marks[i], t.Paths)
	}
	for lane, path := range s.paths {
		for j := 1; j < rows; j++ {
			best, share := s.row(s.best, j), 1/float64(t.Paths*(rows-1)+j)
			for i := range t.spread {
				t.spread[i].add(best[i*s.Lanes+lane], share)
			}
		}
		if t.Paths++; t.Paths <= samples {
			sample := Sample{Path: path, Optimum: laneOf(s.best, s.Lanes, lane)}
			for _, m := range s.marks {
				sample.X = append(sample.X, laneOf(m.x, s.Lanes, lane))
			}
			t.Samples = append(t.Samples, sample)
		}
	}
}

func laneOf(block []float64, lanes, lane int) []float64 {
	v := make([]float64, len(block)/lanes)
	for i := range v {
		v[i] = block[i*lanes+lane]
	}
	return v
}

func (c *score) add(s *sheet, m *marks, before int) {
	c.elapsed += m.elapsed
	c.infeasible = c.infeasible || m.infeasible
	if m.err != nil && c.fault == "" {
		c.fault = m.err.Error()
	}
	for lane, path := range s.paths {
		share := 1 / float64(before+lane+1)
		var distances, suboptimalities float64
		for j := range s.times {
			distance, suboptimality := m.distance[j*s.Lanes+lane], m.suboptimality[j*s.Lanes+lane]
			c.distanceByStep[j].add(distance, share)
			c.suboptimalityByStep[j].add(suboptimality, share)
			if j == 0 {
				continue
			}
			distances, suboptimalities = distances+distance, suboptimalities+suboptimality
			c.distances.add(distance)
			if math.IsNaN(defined(distance+suboptimality)) && c.fault == "" {
				c.fault = fmt.Sprintf("path %d, step %d: its decision diverged, or left the objective's domain", path, j)
			}
		}
		c.distance.add(distances/float64(s.Steps), share)
		c.suboptimality.add(suboptimalities/float64(s.Steps), share)
	}
}

// variance is the mean of |x* − its mean|², or NaN if the optimum moves by no more than rounding.
func (t *tally) variance() float64 {
	sum := 0.0
	for _, m := range t.spread {
		if v := m.squares / float64(t.Paths*(len(t.Times)-1)); v > 1e-26*m.mean*m.mean {
			sum += v
		}
	}
	if sum == 0 {
		return math.NaN()
	}
	return sum
}

func (t *tally) result(entrants []entrant) *Result {
	r, steps, variance := t.Result, float64(len(t.Times)-1), t.variance()
	if r.Lost > 0 {
		r.Notes = append(r.Notes, optimum.LostNote(r.Lost))
	}
	if math.IsNaN(variance) {
		r.Notes = append(r.Notes, "the optimum does not move, so the relative distance is undefined")
	}
	for i, e := range entrants {
		c := &t.scores[i]
		s := Scores{
			Name:     e.name,
			Distance: c.distance.estimate(r.Paths, 1), RelativeDistance: c.distance.estimate(r.Paths, 1/variance),
			Suboptimality: c.suboptimality.estimate(r.Paths, 1), Regret: c.suboptimality.estimate(r.Paths, steps),
			MedianDistance: c.distances.quantile(0.5), P99Distance: c.distances.quantile(0.99),
			Step: math.NaN(), Averaging: math.NaN(),
			Seconds:        c.elapsed.Seconds() / float64(r.Paths) / steps,
			DistanceByStep: estimates(c.distanceByStep, r.Paths), SuboptimalityByStep: estimates(c.suboptimalityByStep, r.Paths),
		}
		if e.err != nil || e.name == Input && e.follower == nil {
			s.Seconds = math.NaN()
		}
		if f, ok := e.follower.(follower.Tunable); ok && e.err == nil {
			if s.Step = f.Tuning().Step; f.Averages() {
				s.Averaging = f.Tuning().Averaging
			}
		}
		if c.fault != "" {
			r.Notes = append(r.Notes, fmt.Sprintf("%s has undefined scores: %s", e.name, c.fault))
		}
		if c.infeasible {
			r.Notes = append(r.Notes, e.name+" breaks the constraints, so its suboptimality may be too low")
		}
		r.Followers = append(r.Followers, s)
	}
	return &r
}

func estimates(byStep []moments, paths int) []Estimate {
	result := make([]Estimate, len(byStep))
	for j, m := range byStep {
		result[j] = m.estimate(paths, 1)
	}
	return result
}
