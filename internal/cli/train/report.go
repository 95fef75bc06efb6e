package train

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/eval"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/train"
)

// A bar shows progress on a terminal, and nothing elsewhere.
type bar struct {
	c     *cli.Call
	on    bool
	drawn time.Time
}

func newBar(c *cli.Call) *bar { return &bar{c: c, on: c.Interactive()} }

func (b *bar) show(episode, episodes int, best float64) {
	const width = 24
	if !b.on || time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	b.drawn = time.Now()
	done := strings.Repeat("=", width*episode/episodes)
	_, _ = fmt.Fprintf(b.c.Stderr, "\r[%-*s] %d/%d  relative distance %.1e\x1b[K", width, done, episode, episodes, best)
}

func (b *bar) clear() {
	if !b.drawn.IsZero() {
		_, _ = fmt.Fprint(b.c.Stderr, "\r\x1b[K")
	}
}

func writeLog(c *cli.Call, log []train.Validation) error {
	if !c.IsSet("log") {
		return nil
	}
	var episodes []int64
	var losses, distances, seconds []float64
	for _, v := range log {
		episodes, losses = append(episodes, int64(v.Episode)), append(losses, v.Loss)
		distances, seconds = append(distances, v.RelativeDistance), append(seconds, v.Seconds)
	}
	return c.WriteTable(c.String("log"), table.New(nil,
		table.Column{Name: "episode", Values: table.Ints(episodes)},
		table.Column{Name: "loss", Values: table.FloatsOrNull(losses)},
		table.Column{Name: "relative_distance", Values: table.FloatsOrNull(distances)},
		table.Column{Name: "seconds", Values: table.Floats(seconds)}))
}

// summarise ends with one line that sets the follower beside psg and newton on the validation paths.
func summarise(c *cli.Call, r *train.Result) {
	if r.Skipped > 0 {
		c.Notef("%d of %d episodes were not finite, and were skipped", r.Skipped, r.Episodes)
	}
	if r.Lost > 0 {
		c.Notef("%s", optimum.LostNote(r.Lost))
	}
	comparison, err := r.Compare("psg", "newton")
	if err != nil {
		c.Notef("the model is written, but could not be compared with the baselines: %v", err)
		return
	}
	c.Notef("after %d episodes %s", r.Episodes, verdict(comparison.Followers))
}

// verdict words the follower's score, which comes first, beside the baselines'.
func verdict(followers []eval.Scores) string {
	measure, score := "relative distance", func(s eval.Scores) float64 { return s.RelativeDistance.Mean }
	if math.IsNaN(score(followers[0])) { // the optimum stands still
		measure, score = "distance", func(s eval.Scores) float64 { return s.Distance.Mean }
	}
	ours := score(followers[0])
	var beside, better []string
	for _, baseline := range followers[1:] {
		theirs := fmt.Sprintf("%.1e", score(baseline))
		if math.IsNaN(score(baseline)) {
			theirs = "divergence"
		}
		if beside = append(beside, theirs+" for "+baseline.Name); ours > max(score(baseline), train.Exact) {
			better = append(better, baseline.Name)
		}
	}
	line := fmt.Sprintf("the %s is %.1e, beside %s", measure, ours, strings.Join(beside, " and "))
	if better != nil {
		line += "; the follower is worse than " + strings.Join(better, " and ")
	}
	return line
}
