// Package eval is the command spf-eval.
package eval

import (
	"strings"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/cli/summary"
	"github.com/spf-project/spf/internal/report"
	"github.com/spf-project/spf/pkg/eval"
	"github.com/spf-project/spf/pkg/follower/baseline"
	"github.com/spf-project/spf/pkg/stream"
)

// Command is spf-eval.
var Command = &cli.Command{
	Name:      "spf-eval",
	Summary:   "score decisions against the exact optimum, beside the baselines",
	Arguments: "[IN...]",
	MaxArgs:   -1,
	Description: `Solves the problem exactly at every row, and measures how far the stream's x is from it,
under the name "input". The baselines run on the same paths. Several files are shards of one run.
With --baselines, a stream without x scores the baselines alone.
-o writes a row for each step and follower.`,
	Example: `spf-gen logistic --seed 2 | spf-sim -m model.arrow | spf-eval
spf-eval shard-*.arrow --baselines psg,newton --report report.html`,
	Flags: summary.Flags(
		cli.Text("baselines", "a comma-separated `LIST` of optimum, previous, psg, psg-sampled, newton, predict-correct, predict-newton and constant, or none (default: all that apply)"),
		cli.OutputPath("report", "write a self-contained HTML page to `FILE`"),
	),
	Run: run,
}

func run(c *cli.Call) error {
	if err := summary.CheckOutputs(c); err != nil {
		return err
	}
	baselines, err := parseBaselines(c)
	if err != nil {
		return err
	}
	need := []string{stream.DW}
	if baselines == nil {
		need = append(need, stream.X)
	}
	r, err := c.OpenStream(stream.Options{Need: need})
	if err != nil {
		return err
	}
	if !c.IsSet("baselines") {
		baselines = baseline.Names(r.Problem)
	}
	comparison, err := compare(r, baselines, c.Bool("json"))
	if err != nil {
		return err
	}
	comparison.History = summary.History(c, r.Header)
	if c.IsSet("report") {
		if err := c.WriteFile(c.String("report"), comparison.WritePage); err != nil {
			return err
		}
	}
	return summary.Present(c, r.Header, comparison)
}

// parseBaselines returns the names that --baselines lists; nil for none, or without the flag.
func parseBaselines(c *cli.Call) (names []string, err error) {
	list := strings.ToLower(strings.TrimSpace(c.String("baselines")))
	if !c.IsSet("baselines") || list == "none" {
		return nil, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if err := baseline.Check(name); err != nil {
			return nil, cli.Usagef("--baselines: %w", err)
		}
		names = append(names, name)
	}
	return names, nil
}

func compare(r *stream.Reader, baselines []string, nextLoss bool) (c report.Comparison, err error) {
	p := r.Problem
	evaluator, err := eval.New(p, baselines)
	if err != nil {
		return c, err
	}
	evaluator.SkipNextLoss = !nextLoss
	c = report.Comparison{Names: p.Names, Objective: p.Spec.Objective.F}
	err = r.EachPath(func(b *stream.Block, _ bool) error {
		if c.Dates == nil {
			c.Dates = append(c.Dates, b.Times...)
		}
		return evaluator.Add(b.Path(), b.Repaired)
	})
	if err != nil {
		return c, err
	}
	c.Result, err = evaluator.Result()
	return c, err
}
