package train

import (
	"math"
	"testing"
)

func TestARunEndsEarlyOnlyIfValidationStalls(t *testing.T) {
	const budget = 4000
	for _, c := range []struct {
		stallsAt, end int
	}{{1000, 2800}, {budget, budget}} {
		p := progress{End: budget, Share: 1, MilestoneBar: math.Inf(1)}
		for last := 1.0; p.Episode < p.End; {
			if p.Episode > warmUpEpisodes && p.share() >= last {
				t.Fatalf("the rate does not fall at episode %d", p.Episode)
			}
			last = p.share()
			if p.Episode++; p.validationDue(budget) {
				p.Score = math.Exp(-float64(min(p.Episode, c.stallsAt)) / 500)
				p.shorten(budget)
			}
		}
		if p.End != c.end {
			t.Errorf("a run that stalls at %d ends at %d, not %d", c.stallsAt, p.End, c.end)
		}
	}
}
