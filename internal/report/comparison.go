package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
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
	rows := [][]string{{"follower", "relative distance", "distance", "suboptimality", "time/decision"}}
	for _, f := range c.Followers {
		rows = append(rows, []string{f.Name, estimate(f.RelativeDistance), estimate(f.Distance), estimate(f.Suboptimality), Duration(f.Seconds)})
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
	return writeJSON(w, struct {
		Paths     int       `json:"paths"`
		Steps     int       `json:"steps"`
		Followers followers `json:"followers"`
		Lost      int       `json:"lost"`
		Notes     []string  `json:"notes"`
		History   []string  `json:"history"`
	}{c.Paths, len(c.Times) - 1, c.Followers, c.Lost, append([]string{}, c.Notes...), append([]string{}, c.History...)})
}

// followers are one JSON object, in their own order.
type followers []eval.Scores

func (all followers) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, f := range all {
		scores, err := json.Marshal(struct {
			Distance               number `json:"distance"`
			DistanceStdErr         number `json:"distance_stderr"`
			RelativeDistance       number `json:"relative_distance"`
			RelativeDistanceStdErr number `json:"relative_distance_stderr"`
			Suboptimality          number `json:"suboptimality"`
			SuboptimalityStdErr    number `json:"suboptimality_stderr"`
			Regret                 number `json:"regret"`
			RegretStdErr           number `json:"regret_stderr"`
			MedianDistance         number `json:"median_distance"`
			P99Distance            number `json:"p99_distance"`
			First                  number `json:"first"`
			Second                 number `json:"second"`
			Seconds                number `json:"seconds_per_decision"`
			Step                   number `json:"step_size"`
			Averaging              number `json:"averaging"`
		}{
			number(f.Distance.Mean), number(f.Distance.StdErr), number(f.RelativeDistance.Mean), number(f.RelativeDistance.StdErr),
			number(f.Suboptimality.Mean), number(f.Suboptimality.StdErr), number(f.Regret.Mean), number(f.Regret.StdErr),
			number(f.MedianDistance), number(f.P99Distance), number(f.First), number(f.Second),
			number(f.Seconds), number(f.Step), number(f.Averaging),
		})
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", f.Name, scores))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// Table has a row for each step and follower, of means over paths. Its regret
// is the suboptimality summed from step 1 to the row's.
func (c Comparison) Table(metadata map[string]string) arrow.Record {
	var names []string
	var values [5][]float64
	regret := make([]float64, len(c.Followers))
	for j := range c.Times {
		for i, f := range c.Followers {
			distance, suboptimality := f.DistanceByStep[j], f.SuboptimalityByStep[j]
			if j > 0 {
				regret[i] += suboptimality.Mean
			}
			names = append(names, f.Name)
			for k, v := range [...]float64{distance.Mean, distance.StdErr, suboptimality.Mean, suboptimality.StdErr, regret[i]} {
				values[k] = append(values[k], v)
			}
		}
	}
	columns := append(c.timeline().columns(len(c.Followers)), table.Column{Name: "follower", Values: table.Strings(names)})
	for k, name := range []string{"distance", "distance_stderr", "suboptimality", "suboptimality_stderr", "regret"} {
		columns = append(columns, table.Column{Name: name, Values: table.FloatsOrNull(values[k])})
	}
	return table.New(metadata, columns...)
}
