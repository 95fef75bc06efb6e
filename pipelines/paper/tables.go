package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/internal/report"
)

func (s *study) markdown() string {
	figure := func(text, name string) string { return fmt.Sprintf("![%s](figures/%s)\n", text, name) }
	return strings.Join([]string{
		"## Claims against measurements\n",
		markdownTable(s.claims()),
		"## Distance to the optimum\n",
		fmt.Sprintf("The relative distance on %d fresh paths: the mean over seeds, and their range. Seeds: %d (`pdm`: 1). On least-squares `paper` trained for %.0f episodes.\n",
			s.paths, s.seeds, last(s.runs[key{small, "paper"}][0].training.x)),
		markdownTable(s.byProblem(followers, s.spread(relative))),
		figure("Distance to the optimum over time", distanceFigure),
		"The energy on the same paths, by the flow estimator:\n",
		markdownTable(s.byProblem(methods, s.spread(energy))),
		figure("Relative distance during training", trainingFigure),
		"## Cost\n",
		fmt.Sprintf("The time of an episode of 400 paths and the peak memory of `spf-train`, at the default width, on %s:\n", s.timings[key{small, "paper"}].Machine),
		markdownTable(s.byProblem(methods, func(problem, method string) string { return cost(s.timings[key{problem, method}]) })),
		"The same on " + small + " as `--width` grows:\n",
		figure("Time and memory against the number of parameters", costFigure),
		markdownTable(s.growth()),
	}, "\n")
}

// claims sets each claim beside its test and what was measured.
func (s *study) claims() [][]string {
	rows := [][]string{{"Claim", "Test", "Measured", "Verdict"}}
	add := func(claim, test string, on []string, ratio func(problem string) float64, least float64) {
		var measured, failed []string
		for _, problem := range on {
			measured = append(measured, fmt.Sprintf("%s: %s", problem, times(ratio(problem))))
			if !(ratio(problem) >= least) {
				failed = append(failed, problem)
			}
		}
		verdict := "holds"
		if len(failed) == len(on) {
			verdict = "**does not hold**"
		} else if failed != nil {
			verdict = "**does not hold** on " + strings.Join(failed, " and ")
		}
		rows = append(rows, []string{claim, fmt.Sprintf("%s is at least %g", test, least), strings.Join(measured, "<br>"), verdict})
	}
	closerThan := func(other string) func(string) float64 {
		return func(problem string) float64 { return s.closer(problem, "paper", other) }
	}
	fasterThan := func(other string) func(string) float64 {
		return func(problem string) float64 {
			return s.timings[key{problem, other}].Seconds / s.timings[key{problem, "paper"}].Seconds
		}
	}
	add("Ten times closer than the stochastic gradient, on least squares", "distance of `psg-sampled` ÷ `paper`", []string{small, large}, closerThan("psg-sampled"), 10)
	add("The same on equal information, without the increments", "distance of `psg-sampled` ÷ `online`", []string{small, large},
		func(problem string) float64 { return s.closer(problem, sampled, "psg-sampled") }, 10)
	add("The same on logistic regression", "distance of `psg` ÷ `paper`", []string{logistic}, closerThan("psg"), 10)
	add("Far less run time than PDM, at the default width", "episode of `pdm` ÷ `paper`", problems, fasterThan("pdm"), 10)
	add("The same with the largest networks", "episode of `pdm` ÷ `paper`", []string{small},
		func(string) float64 { return last(s.scaling["pdm"]).Seconds / last(s.scaling["paper"]).Seconds }, 10)
	add("As accurate as adjoint sensitivities", "distance of `adjoint` ÷ `paper`", problems, closerThan("adjoint"), 0.5)
	add("As fast as adjoint sensitivities", "episode of `adjoint` ÷ `paper`", problems, fasterThan("adjoint"), 0.5)
	add("Less sensitive to the number of parameters than PDM", "growth in time of `pdm` ÷ `paper`", []string{small},
		func(string) float64 { return s.slowdown("pdm") / s.slowdown("paper") }, 2)
	add("Less sensitive to it than adjoint sensitivities", "growth in time of `adjoint` ÷ `paper`", []string{small},
		func(string) float64 { return s.slowdown("adjoint") / s.slowdown("paper") }, 2)
	return rows
}

// slowdown is the time of the largest network over that of the smallest.
func (s *study) slowdown(method string) float64 {
	return last(s.scaling[method]).Seconds / s.scaling[method][0].Seconds
}

func (s *study) growth() [][]string {
	rows := [][]string{{"", "smallest network", "largest network", "growth in time"}}
	for _, method := range methods {
		timings := s.scaling[method]
		rows = append(rows, []string{"`" + method + "`", cost(timings[0]), cost(last(timings)), times(s.slowdown(method))})
	}
	return rows
}

// byProblem has a row for each follower and a column for each problem.
func (s *study) byProblem(names []string, cell func(problem, follower string) string) [][]string {
	rows := [][]string{append([]string{""}, problems...)}
	for _, name := range names {
		row := []string{"`" + name + "`"}
		for _, problem := range problems {
			row = append(row, cell(problem, name))
		}
		rows = append(rows, row)
	}
	return rows
}

// spread returns the writer of cells that give a number's mean and range over the seeds.
func (s *study) spread(number func(result) float64) func(problem, follower string) string {
	return func(problem, follower string) string {
		values := s.each(problem, follower, number)
		if values == nil {
			return "-"
		}
		text := report.Scientific(stat.Mean(values, nil), 2)
		if low, high := report.Scientific(slices.Min(values), 2), report.Scientific(slices.Max(values), 2); low != high {
			text += fmt.Sprintf(" (%s to %s)", low, high)
		}
		return text
	}
}

func cost(t timing) string {
	return fmt.Sprintf("%s, %.0f MB, %d parameters", report.Duration(t.Seconds), t.Bytes/1e6, t.Parameters)
}

// times writes a ratio to two digits.
func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return "not measured"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(ratio, 'e', 1, 64), 64)
	return fmt.Sprint(rounded)
}

func markdownTable(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}
