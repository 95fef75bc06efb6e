//go:build unix

package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/eval"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/stream"
)

// unseen gives each problem's file, and its first row after the training window.
var unseen = map[string]struct{ file, from string }{
	"fx":            {"ecb_eurofxref_hist.csv", "2015-01-01"},
	"fx-fund":       {"ecb_eurofxref_hist.csv", "2013-01-01"},
	"yields-robust": {"treasury_par_yield_1990_2023.csv", "2013-01-01"},
	"svensson":      {"treasury_par_yield_1990_2023.csv", "2016-01-01"},
	"rain-window":   {"nebraska_weather.csv", "10896"},
	"rain-online":   {"nebraska_weather.csv", "10896"},
	"price-online":  {"nsw_electricity.csv", "27188"},
}

// withRows keeps the problems whose rows are there.
func withRows(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		absent := unseen[name].file == "" || !exists(filepath.Join(*data, unseen[name].file))
		if absent {
			log.Printf("skipped %s: the folder %q has no rows for it; docs/performance.md says where to get them", name, *data)
		}
		return absent
	})
}

// unseenRows reads those of a problem, as one path.
func unseenRows(s subject) (path *process.Block) {
	rows := unseen[s.name]
	shell("spf-gen '%s' --observed '%s' --from %s --quiet -o rows.arrow", s.argument, must(filepath.Abs(filepath.Join(*data, rows.file))), rows.from)
	file := must(os.Open(filepath.Join(scratch, "rows.arrow")))
	defer file.Close()
	in := must(stream.Open([]stream.Input{{Name: rows.file, Reader: file}}, stream.Options{Need: []string{stream.DW}}))
	defer in.Close()
	check(in.EachPath(func(b *stream.Batch, _ bool) error {
		path = &b.Block
		return nil
	}))
	return path
}

// observed tests the check on real rows that training has not seen.
func observed(names []string) {
	names = withRows(names)
	heading("Problem", "Rows", "Tolerance", "Largest true error over it", "At step", "Rows over twice it", "Checked, µs", "`optimum`, µs", "Times faster")
	each(names, func(s subject) { observedRows(s, s.model(""), []*process.Block{unseenRows(s)}) })
}

func observedRows(s subject, model trained, path []*process.Block) {
	solving := clock(s.Problem, follower.Exact(s.Problem), path, passes).mean()
	for _, within := range []float64{usualTolerance, tolerance} {
		checked := must(model.Checked(within))
		us, errors := clock(s.Problem, checked, path, passes).mean(), follow(s.Problem, checked, path).errors(model.Calibration.Units())
		worst, over := floats.MaxIdx(errors), floats.Count(func(e float64) bool { return !(e <= 2*within) }, errors)
		fmt.Print(line(s.name, strconv.Itoa(path[0].Rows()), figure(within), figure(errors[worst]/within), strconv.Itoa(worst+1), strconv.Itoa(over),
			figure(us), figure(solving), figure(solving/us)))
	}
}

// online sets the learner's next_loss on unseen rows, over its training seeds, beside that of each tuned baseline.
func online(names []string) {
	const seeds = 5
	names = withRows(names)
	heading("Problem", "Rows", "`constant`", "`psg`", "`newton`", "`online`, median", "Its range", "Below the best baseline, %", "Training, s", "Its row, µs", "`psg`, µs")
	each(names, func(s subject) {
		path := []*process.Block{unseenRows(s)}
		var losses, seconds []float64
		for seed := range seeds {
			model := s.model(fmt.Sprint("--seed ", seed+1))
			losses, seconds = append(losses, must(eval.Compare(s.Problem, must(model.Follower()), path)).Followers[0].NextLoss), append(seconds, model.seconds)
		}
		learner, cells, best := must(s.model("--seed 1").Follower()), []string{s.name, strconv.Itoa(path[0].Rows())}, math.Inf(1)
		for _, rival := range must(eval.Compare(s.Problem, learner, path, baseline.Constant, "psg", "newton")).Followers[1:] {
			cells, best = append(cells, figure(rival.NextLoss)), min(best, rival.NextLoss)
		}
		fmt.Print(line(append(cells, figure(middle(losses)), figure(slices.Min(losses))+" to "+figure(slices.Max(losses)), figure(100*(1-middle(losses)/best)), figure(middle(seconds)),
			figure(clock(s.Problem, learner, path, passes).mean()), figure(clock(s.Problem, must(eval.Baseline("psg", s.Problem)), path, passes).mean()))...))
	})
}
