//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/train"
)

func compareHeading() {
	heading("Work", "SPF, ms", "JAX, ms", "Times faster", "Peak memory, MB", "Share of peak")
}

func compare(work string, ours cost, theirs, multiplyAdds, peak float64) {
	beside := "- | -"
	if !math.IsNaN(theirs) {
		beside = fmt.Sprintf("%.1f | %.1f", theirs, theirs/ours.ms)
	}
	fmt.Printf("| %s | %.1f | %s | %.0f | %.0f%% |\n", work, ours.ms, beside, ours.megabytes, 100*multiplyAdds/(ours.ms/1e3)/peak)
}

func episodes(peak float64) {
	const paths = 400
	compareHeading()
	subjects := find("logistic", "least-squares-50", "logistic-20")
	for _, method := range []string{"paper", "adjoint"} {
		for _, s := range subjects {
			compare(fmt.Sprintf("`%s`, %s", method, s.name), episode(s, "--method "+method), peerMs(s, method, paths),
				float64(paths*s.Steps)*multiplyAdds(s, method == "paper", true), peak)
		}
	}
}

// paperModel writes the paper's follower to paper.arrow, and returns the pipelines that run it on so many paths.
func paperModel(s subject) (sim, malliavin func(paths int) string) {
	shell("spf-train '%s' --method paper --episodes 25 --quiet -o paper.arrow", s.argument)
	sim = func(paths int) string {
		return fmt.Sprintf("spf-gen '%s' --paths %d | spf-sim -m paper.arrow", s.argument, paths)
	}
	return sim, func(paths int) string { return sim(paths) + " | spf-malliavin -m paper.arrow" }
}

func pipelines(peak float64) {
	s := find("logistic")[0]
	sim, malliavin := paperModel(s)
	compareHeading()
	for _, job := range []struct {
		name, label string
		line        func(int) string
		paths       int
	}{{"sim", "`spf-gen \\| spf-sim`", sim, 20_000}, {"malliavin", "the same with `spf-malliavin`", malliavin, 4000}} {
		ours := median(9, func() cost { return shell("%s > /dev/null", job.line(job.paths)) })
		compare(fmt.Sprintf("%s, %d paths", job.label, job.paths), ours, peerMs(s, job.name, job.paths),
			float64(job.paths*s.Steps)*multiplyAdds(s, job.name == "malliavin", false), peak)
	}
}

func defaultMethod() {
	heading("Problem", "Episode, ms", "With `--loss f`, ms", "Ratio")
	for _, s := range find("logistic", "logistic-20", "logistic-100") {
		both, alone := episode(s, ""), episode(s, "--loss f")
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", s.name, both.ms, alone.ms, both.ms/alone.ms)
	}
}

func threads() {
	heading("Work on logistic", "One thread, ms", "Two threads, ms", "Times faster")
	s := find("logistic")[0]
	row := func(work string, measure func(threads string) cost) {
		one, two := measure("--threads 1"), measure("--threads 2")
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", work, one.ms, two.ms, one.ms/two.ms)
	}
	for _, method := range []string{"paper", "adjoint", "spf"} {
		row("an episode of `"+method+"`", func(threads string) cost { return episode(s, "--method "+method+" "+threads) })
	}
	sim, _ := paperModel(s)
	shell("spf-gen '%s' --paths 100000 -o many.arrow; %s -o some.arrow", s.argument, sim(20_000))
	for _, line := range []string{"spf-sim -m paper.arrow many.arrow", "spf-malliavin -m paper.arrow some.arrow", "spf-eval some.arrow"} {
		row("`"+line+"`", func(threads string) cost {
			return median(7, func() cost { return shell("%s %s --quiet > /dev/null", line, threads) })
		})
	}
}

// decisions times followers on one thread through pkg/follower: on one path, a command's start would hide them.
func decisions() {
	heading("Problem", "Paths at once", "Follower, µs", "`newton`, µs", "Times cheaper")
	for _, s := range find("logistic-100", "logistic-20", "logistic") {
		settings := must(train.Defaults("spf"))
		settings.Episodes = 200
		model := must(train.Run(context.Background(), s.Problem, train.Options{Settings: settings})).Model
		for _, lanes := range []int{32, 1} {
			ours, newton := microseconds(s, must(model.Follower()), lanes), microseconds(s, must(baseline.New("newton", s.Problem)), lanes)
			fmt.Printf("| %s | %d | %.2f | %.2f | %.1f |\n", s.name, lanes, ours, newton, newton/ours)
		}
	}
}

func microseconds(s subject, f follower.Follower, lanes int) float64 {
	var paths process.Block
	check(s.Generator().Fill(&paths, process.Scenario, 1, 0, lanes))
	state := make([]float64, f.StateSize()*lanes)
	var ticks []follower.Tick
	for j := range s.Steps + 1 {
		ticks = append(ticks, follower.TickAt(s.Problem, &paths, j))
	}
	return 1e3 / float64(lanes*s.Steps) * median(9, func() cost {
		check(f.Start(ticks[0], state))
		began := time.Now()
		for _, tick := range ticks[1:] {
			check(f.Step(tick, state))
		}
		return cost{ms: time.Since(began).Seconds() * 1e3}
	}).ms
}

func startUp() {
	heading("Whole command on one path, ms", "`--version`", "`spf-gen`", "`spf-sim`", "`spf-malliavin --lags 1`", "`spf-loss`", "`spf-eval --baselines none`")
	for _, s := range find("logistic", "least-squares-50", "logistic-100") {
		gen := fmt.Sprintf("spf-gen '%s' --paths 1", s.argument)
		shell("spf-train '%s' --episodes 1 --quiet -o model.arrow; %s -o xi.arrow; spf-sim -m model.arrow xi.arrow -o x.arrow", s.argument, gen)
		shell("spf-malliavin -m model.arrow x.arrow -o dx.arrow")
		fmt.Printf("| %s |", s.name)
		for _, line := range []string{
			"spf-train --version", gen, "spf-sim -m model.arrow xi.arrow", "spf-malliavin -m model.arrow x.arrow --lags 1",
			"spf-loss dx.arrow", "spf-eval x.arrow --baselines none",
		} {
			fmt.Printf(" %.0f |", median(21, func() cost { return shell("%s > /dev/null", line) }).ms)
		}
		fmt.Println()
	}
}
