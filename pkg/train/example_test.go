package train_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/spf-project/spf/pkg/eval"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/train"
)

// Train a follower for a constrained problem of your own, and run it on fresh paths, with no files.
func ExampleRun() {
	p, err := problem.New(problem.Spec{
		Time:      problem.Time{Horizon: 1, Steps: 20},
		Decision:  problem.Decision{Names: []string{"oil", "gas"}, Lower: problem.Number(0)},
		Objective: problem.Objective{F: `sum(exp(x)) + 0.5*sum(x)^2 - dot(xi, x)`},
		Process: problem.Process{
			Kind: "sde", Drift: "0.05 * xi", Diffusion: "0.6 * xi * dw", Noises: 2, Start: problem.Vector(3, 2),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	settings, _ := train.Defaults("spf")
	settings.Episodes, settings.Paths = 200, 32
	result, err := train.Run(context.Background(), p, train.Options{Settings: settings})
	if err != nil {
		log.Fatal(err)
	}
	f, err := result.Model.Follower()
	if err != nil {
		log.Fatal(err)
	}

	// Follow one path, tick by tick.
	var path process.Block
	x := make([]float64, p.D)
	err = errors.Join(p.Generator().Fill(&path, process.Scenario, 7, 0, 1), f.Start(follower.TickAt(p, &path, 0), x))
	fmt.Printf("start: %.3f\n", x)
	for j := 1; j <= p.Steps && err == nil; j++ {
		err = f.Step(follower.TickAt(p, &path, j), x)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("feasible:", x[0] >= 0 && x[1] >= 0)

	// Score it beside a baseline.
	scores, err := eval.Compare(p, f, []*process.Block{&path}, "psg")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("closer than psg:", scores.Followers[0].Distance.Mean < scores.Followers[1].Distance.Mean)
	// Output:
	// start: [0.754 0.119]
	// feasible: true
	// closer than psg: true
}
