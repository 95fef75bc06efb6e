package eval

import (
	"fmt"
	"math"
	"time"

	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/follower/online"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Result shows so many paths: the first, and as many more as fit in sampleNumbers.
const samples, sampleNumbers = 3, 8 << 20

// A tally adds up trials path by path, so its sums do not depend on how paths were grouped.
type tally struct {
	Result
	scores []score
	spread Spread
	given  []int // the repairs that came with the input's decisions, by step
}

// countRepairs takes a path's marks.
func (t *tally) countRepairs(repaired []bool) {
	if len(t.given) == 0 {
		t.given = make([]int, len(repaired))
	}
	for j, mended := range repaired {
		if mended {
			t.given[j]++
		}
	}
}

// A score is one entrant's running totals.
type score struct {
	distance, suboptimality             moments // of the paths' means
	distanceByStep, suboptimalityByStep []moments
	terms                               []moments // of the paths' means
	repairs                             []int     // by step
	distances                           histogram
	elapsed                             time.Duration
	fault                               string // the first reason for an undefined score
	violation                           float64
	infeasible                          bool
}

func (t *tally) add(p *problem.Problem, s *trial) {
	rows := s.Rows()
	if t.Paths == 0 {
		t.Times, t.scores = p.Grid().Times(s.First, s.Steps), make([]score, len(s.marks))
		for i := range t.scores {
			t.scores[i] = score{
				distanceByStep: make([]moments, rows), suboptimalityByStep: make([]moments, rows),
				terms: make([]moments, len(s.marks[i].sums)/s.Lanes), repairs: make([]int, rows),
			}
		}
	}
	t.Lost += s.lost
	t.spread.Add(&s.Block)
	for i := range t.scores {
		t.scores[i].add(s, &s.marks[i], t.Paths)
	}
	for lane, path := range s.Paths {
		if t.Paths++; t.Paths == 1 || t.Paths <= min(samples, sampleNumbers/(rows*p.D*(len(s.marks)+1))) {
			sample := Sample{Path: path, Optimum: process.PickLanes(nil, s.X, s.Lanes, lane)}
			for _, m := range s.marks {
				sample.X = append(sample.X, process.PickLanes(nil, m.x, s.Lanes, lane))
			}
			t.Samples = append(t.Samples, sample)
		}
	}
}

func (c *score) add(s *trial, m *marks, before int) {
	c.elapsed += m.elapsed
	c.violation, c.infeasible = max(c.violation, m.violation), c.infeasible || m.infeasible
	if m.err != nil && c.fault == "" {
		c.fault = m.err.Error()
	}
	for j, n := range m.repairs {
		c.repairs[j] += n
	}
	for lane, path := range s.Paths {
		share := 1 / float64(before+lane+1)
		for i := range c.terms {
			c.terms[i].add(m.sums[i*s.Lanes+lane]/float64(s.Steps), share)
		}
		var distances, suboptimalities float64
		for j := range s.Rows() {
			distance, suboptimality := m.distance[j*s.Lanes+lane], m.suboptimality[j*s.Lanes+lane]
			c.distanceByStep[j].add(distance, share)
			c.suboptimalityByStep[j].add(suboptimality, share)
			if j == 0 {
				continue
			}
			distances, suboptimalities = distances+distance, suboptimalities+suboptimality
			c.distances.add(distance)
			if math.IsNaN(defined(distance+suboptimality)) && c.fault == "" {
				c.fault = fmt.Sprintf("path %d, step %d: its decision diverged, or left the objective's domain", path, s.First+j)
			}
		}
		c.distance.add(distances/float64(s.Steps), share)
		c.suboptimality.add(suboptimalities/float64(s.Steps), share)
	}
}

func (t *tally) result(p *problem.Problem, entrants []entrant) *Result {
	r, steps, variance := t.Result, float64(len(t.Times)-1), t.spread.Variance()
	if r.Lost > 0 {
		r.Notes = append(r.Notes, optimum.LostNote(r.Lost))
	}
	if online.LacksRows(p) {
		r.Notes = append(r.Notes, online.ErrNoRows.Error())
	}
	if math.IsNaN(variance) && !p.Online {
		r.Notes = append(r.Notes, "the optimum does not move, so the relative distance is undefined")
	}
	for i, e := range entrants {
		c := &t.scores[i]
		s := Scores{
			Name:     e.name,
			Distance: c.distance.estimate(r.Paths, 1), RelativeDistance: c.distance.estimate(r.Paths, 1/variance),
			Suboptimality: c.suboptimality.estimate(r.Paths, 1), Regret: c.suboptimality.estimate(r.Paths, steps),
			Objective: defined(c.terms[objectiveTerm].mean), NextLoss: defined(c.terms[nextLossTerm].mean), Outputs: map[string]float64{},
			MedianDistance: c.distances.quantile(0.5), P99Distance: c.distances.quantile(0.99),
			Violation: defined(c.violation), Step: math.NaN(), Averaging: math.NaN(),
			Seconds:        c.elapsed.Seconds() / float64(r.Paths) / steps,
			DistanceByStep: estimates(c.distanceByStep, r.Paths), SuboptimalityByStep: estimates(c.suboptimalityByStep, r.Paths),
		}
		for n, output := range numbers(p) {
			s.Outputs[output.Name] = defined(c.terms[outputTerms+n].mean)
		}
		if e.name == Input {
			copy(c.repairs, t.given)
		}
		if s.Repaired, s.RepairedByStep = shares(c.repairs, r.Paths); s.Repaired > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%.3g%% of the decisions of %s were repaired, so its scores are not those of the follower alone", 100*s.Repaired, e.name))
		}
		if e.err != nil || e.name == Input && e.follower == nil {
			s.Seconds = math.NaN()
		}
		if f, ok := e.follower.(baseline.Tunable); ok && e.err == nil {
			if s.Step = f.Tuning().Step; f.Averages() {
				s.Averaging = f.Tuning().Averaging
			}
		}
		if p.Online && !math.IsNaN(s.Objective) { // there is no optimum to measure against
			c.fault = ""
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

// shares turns counts of paths at steps 0..N into shares: of steps 1..N together, and of each step.
func shares(counts []int, paths int) (all float64, byStep []float64) {
	total := -counts[0]
	for _, n := range counts {
		total, byStep = total+n, append(byStep, float64(n)/float64(paths))
	}
	return float64(total) / float64(paths*(len(counts)-1)), byStep
}

func estimates(byStep []moments, paths int) []Estimate {
	result := make([]Estimate, len(byStep))
	for j, m := range byStep {
		result[j] = m.estimate(paths, 1)
	}
	return result
}
