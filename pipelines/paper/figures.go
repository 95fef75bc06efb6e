package main

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/internal/report"
)

const distanceFigure, trainingFigure, costFigure = "paper-distance.svg", "paper-training.svg", "paper-cost.svg"

func style(follower string) report.Style { return report.Style(slices.Index(followers, follower)) }

func (s *study) figures() map[string]report.Figure {
	var distances, trainings report.Row
	for _, problem := range problems {
		distances, trainings = append(distances, s.distanceChart(problem)), append(trainings, s.trainingChart(problem))
	}
	costs := report.Row{
		s.costChart("Time of an episode", "seconds", func(t timing) float64 { return t.Seconds }),
		s.costChart("Peak memory of spf-train", "MB", func(t timing) float64 { return t.Bytes / 1e6 }),
	}
	return map[string]report.Figure{
		distanceFigure: {Rows: []report.Row{distances}, Notes: []string{
			"Lines are means over the seeds, and bands span them. A follower that is exact up to rounding is not drawn."}},
		trainingFigure: {Rows: []report.Row{trainings}, Notes: []string{
			"A line for each seed; pdm takes the same steps as adjoint. A follower that is exact before training is not drawn."}},
		costFigure: {Rows: []report.Row{costs}},
	}
}

// rounding is a relative distance below which only rounding errors are left.
const rounding = 1e-20

func (s *study) distanceChart(problem string) report.Chart {
	chart := report.Chart{Title: problem, X: report.Axis{Label: "time t"}, Y: report.Axis{Label: "|x - optimum|²", Scale: report.Log}}
	for _, follower := range followers {
		runs := s.runs[key{problem, follower}]
		if runs == nil || runs[0].relative < rounding {
			continue
		}
		curve := report.Curve{Name: follower, Style: style(follower), X: runs[0].distance.x}
		for j := range curve.X {
			values := s.each(problem, follower, func(r result) float64 { return r.distance.y[j] })
			curve.Y = append(curve.Y, stat.Mean(values, nil))
			curve.Low, curve.High = append(curve.Low, slices.Min(values)), append(curve.High, slices.Max(values))
		}
		chart.Curves = append(chart.Curves, curve)
	}
	return chart
}

func (s *study) trainingChart(problem string) report.Chart {
	chart := report.Chart{Title: problem, X: report.Axis{Label: "episode", Scale: report.Log}, Y: report.Axis{Label: "relative distance in validation", Scale: report.Log}}
	for _, method := range methods {
		for _, r := range s.runs[key{problem, method}] {
			if r.training.y[0] >= rounding {
				chart.Curves = append(chart.Curves, report.Curve{Name: method, Style: style(method), X: r.training.x, Y: r.training.y})
			}
		}
	}
	return chart
}

func (s *study) costChart(title, unit string, cost func(timing) float64) report.Chart {
	chart := report.Chart{Title: title, X: report.Axis{Label: "parameters", Scale: report.Log}, Y: report.Axis{Label: unit, Scale: report.Log}}
	for _, method := range methods {
		curve := report.Curve{Name: method, Style: style(method), Marks: true}
		for _, t := range s.scaling[method] {
			curve.X, curve.Y = append(curve.X, float64(t.Parameters)), append(curve.Y, cost(t))
		}
		chart.Curves = append(chart.Curves, curve)
	}
	return chart
}
