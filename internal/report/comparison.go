package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/eval"
)

// A Comparison presents the scores of followers on the same paths.
type Comparison struct {
	*eval.Result
	Dates     []string // of the steps, for observed rows; else nil
	Names     []string // of the decision's elements, or nil
	Objective string   // the formula
	History   []string // the calls that led here
}

func (c Comparison) timeline() Timeline { return Timeline{c.Times, c.Dates} }

// scores is the table of what matters most, and details that of the rest.
func (c Comparison) scores() [][]string {
	rows := [][]string{{"follower", "relative distance", "distance", "suboptimality", "repaired", "time/decision"}}
	for _, f := range c.Followers {
		rows = append(rows, []string{f.Name, estimate(f.RelativeDistance), estimate(f.Distance), estimate(f.Suboptimality),
			fmt.Sprintf("%.3g%%", 100*f.Repaired), Duration(f.Seconds)})
	}
	return rows
}

func (c Comparison) details() [][]string {
	rows := [][]string{{"follower", "median distance", "99th percentile", "regret", "condition 1", "condition 2"}}
	for _, f := range c.Followers {
		rows = append(rows, []string{f.Name, Scientific(f.MedianDistance, 3), Scientific(f.P99Distance, 3),
			estimate(f.Regret), Scientific(f.First, 3), Scientific(f.Second, 3)})
	}
	return rows
}

func estimate(e eval.Estimate) string { return withError(e.Mean, e.StdErr) }

func (c Comparison) title() string {
	return "Scores against the exact optimum, on " + c.timeline().extent(c.Paths)
}

// notes adds the tuned settings to the result's own notes.
func (c Comparison) notes() (notes []string) {
	for _, f := range c.Followers {
		var settings []string
		if isFinite(f.Step) {
			settings = append(settings, fmt.Sprintf("step size %.3g", f.Step))
		}
		if isFinite(f.Averaging) {
			settings = append(settings, fmt.Sprintf("iterate averaging %.3g", f.Averaging))
		}
		if settings != nil {
			notes = append(notes, fmt.Sprintf("%s is tuned on other paths: %s.", f.Name, strings.Join(settings, ", ")))
		}
	}
	return append(notes, c.Notes...)
}

// WriteText writes the scores for a terminal.
func (c Comparison) WriteText(w io.Writer) error {
	text := c.title() + "\n\n" + align(c.scores()) + "\n" + align(c.details())
	if notes := c.notes(); notes != nil {
		text += "\n" + strings.Join(notes, "\n") + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// WriteJSON writes the scores as one object, with null for an undefined number.
func (c Comparison) WriteJSON(w io.Writer) error {
	var followers object
	for _, f := range c.Followers {
		var outputs object
		for _, name := range slices.Sorted(maps.Keys(f.Outputs)) {
			outputs = append(outputs, member{name, f.Outputs[name]})
		}
		followers = append(followers, member{f.Name, object{
			{"distance", f.Distance.Mean}, {"distance_stderr", f.Distance.StdErr},
			{"relative_distance", f.RelativeDistance.Mean}, {"relative_distance_stderr", f.RelativeDistance.StdErr},
			{"suboptimality", f.Suboptimality.Mean}, {"suboptimality_stderr", f.Suboptimality.StdErr},
			{"regret", f.Regret.Mean}, {"regret_stderr", f.Regret.StdErr},
			{"median_distance", f.MedianDistance}, {"p99_distance", f.P99Distance}, {"first", f.First}, {"second", f.Second},
			{"seconds_per_decision", f.Seconds}, {"step_size", f.Step}, {"averaging", f.Averaging},
			{"repaired", f.Repaired}, {"objective", f.Objective}, {"next_loss", f.NextLoss}, {"violation", f.Violation}, {"outputs", outputs},
		}})
	}
	return writeJSON(w, object{
		{"paths", c.Paths}, {"steps", len(c.Times) - 1}, {"followers", followers}, {"lost", c.Lost},
		{"notes", append([]string{}, c.Notes...)}, {"history", append([]string{}, c.History...)},
	})
}

// Table has a row for each step and follower, of means over paths. Its regret
// is the suboptimality summed from step 1 to the row's.
func (c Comparison) Table(metadata map[string]string) arrow.Record {
	var names []string
	var values [6][]float64
	regret := make([]float64, len(c.Followers))
	for j := range c.Times {
		for i, f := range c.Followers {
			distance, suboptimality := f.DistanceByStep[j], f.SuboptimalityByStep[j]
			if j > 0 {
				regret[i] += suboptimality.Mean
			}
			names = append(names, f.Name)
			for k, v := range [...]float64{distance.Mean, distance.StdErr, suboptimality.Mean, suboptimality.StdErr, regret[i], f.RepairedByStep[j]} {
				values[k] = append(values[k], v)
			}
		}
	}
	columns := append(c.timeline().columns(len(c.Followers)), table.Column{Name: "follower", Values: table.Strings(names)})
	for k, name := range []string{"distance", "distance_stderr", "suboptimality", "suboptimality_stderr", "regret", "repaired"} {
		columns = append(columns, table.Column{Name: name, Values: table.FloatsOrNull(values[k])})
	}
	return table.New(metadata, columns...)
}
