//go:build unix

package main

import (
	"fmt"
	"math"
)

// compareHeading returns the peak rate in float32.
func compareHeading() float64 {
	peak := peakRate()
	fmt.Printf("\nThe peak is %.0f G float32 multiply-adds a second.\n", peak/1e9)
	heading("Work", "SPF, ms", "JAX, ms", "Times faster", "Peak memory, MB", "Share of peak")
	return peak
}

func compare(work string, ours cost, theirs, multiplyAdds, peak float64) {
	fmt.Print(line(work, figure(ours.ms), figure(theirs), figure(theirs/ours.ms), figure(math.Round(ours.megabytes)),
		fmt.Sprintf("%.0f%%", 100*multiplyAdds/(ours.ms/1e3)/peak)))
}

func episodes(names []string) {
	const paths = 400
	peak, difference := compareHeading(), 0.0
	each(names, func(s subject) {
		difference = max(difference, checkJAX(s))
		for _, method := range []string{"paper", "adjoint"} {
			compare(fmt.Sprintf("`%s`, %s", method, s.name), episode(s, "--method "+method), jaxMs(s, method, paths),
				float64(paths*s.Steps)*multiplyAdds(s, method == "paper", true), peak)
		}
	})
	if difference > 0 {
		fmt.Printf("\nWith our weights and noise, JAX gives our xi, x, flows and energy to %s of their size.\n", small(difference))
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

func pipelines(names []string) {
	peak := compareHeading() / 2 // in float64
	each(names, func(s subject) {
		checkJAX(s)
		sim, malliavin := paperModel(s)
		for _, job := range []struct {
			name, label string
			line        func(int) string
			paths       int
		}{{"sim", "`spf-gen \\| spf-sim`", sim, 20_000}, {"malliavin", "the same with `spf-malliavin`", malliavin, 4000}} {
			ours := median(9, func() cost { return shell("%s > /dev/null", job.line(job.paths)) })
			compare(fmt.Sprintf("%s, %d paths", job.label, job.paths), ours, jaxMs(s, job.name, job.paths),
				float64(job.paths*s.Steps)*multiplyAdds(s, job.name == "malliavin", false), peak)
		}
	})
}

func defaultMethod(names []string) {
	heading("Problem", "Episode, ms", "With `--loss both`, ms", "Ratio")
	each(names, func(s subject) {
		alone, both := episode(s, ""), episode(s, "--loss both")
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", s.name, alone.ms, both.ms, both.ms/alone.ms)
	})
}

func threads(names []string) {
	each(names, func(s subject) {
		heading("Work on "+s.name, "One thread, ms", "Two threads, ms", "Times faster")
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
	})
}

func startUp(names []string) {
	heading("Whole command on one path, ms", "`--version`", "`spf-gen`", "`spf-sim`", "`spf-malliavin --lags 1`", "`spf-loss`", "`spf-eval --baselines none`")
	each(names, func(s subject) {
		gen := fmt.Sprintf("spf-gen '%s' --paths 1", s.argument)
		shell("spf-train '%s' --episodes 1 --quiet -o model.arrow; %s -o xi.arrow; spf-sim -m model.arrow xi.arrow --quiet -o x.arrow", s.argument, gen)
		shell("spf-malliavin -m model.arrow x.arrow -o dx.arrow")
		fmt.Printf("| %s |", s.name)
		for _, line := range []string{
			"spf-train --version", gen, "spf-sim -m model.arrow xi.arrow --quiet", "spf-malliavin -m model.arrow x.arrow --lags 1",
			"spf-loss dx.arrow", "spf-eval x.arrow --baselines none",
		} {
			fmt.Printf(" %.0f |", median(21, func() cost { return shell("%s > /dev/null", line) }).ms)
		}
		fmt.Println()
	})
}
