package spf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/spf"
)

// Train a follower that splits a demand between two plants, and ask it row by row.
func Example() {
	p, err := spf.NewProblem(problem.Spec{
		Time:        problem.Time{Horizon: 1, Steps: 10},
		Decision:    problem.Decision{Names: []string{"coal", "gas"}},
		Objective:   problem.Objective{F: "x[0]^2 + 3*x[1]^2"},
		Constraints: map[string]string{"balance": "sum(x) == xi"},
		Process:     problem.Process{Kind: "ou", Names: []string{"demand"}, Reversion: problem.Number(1), Volatility: problem.Number(1)},
		Outputs:     []problem.Formula{{Name: "price", Text: "dual(balance)"}},
	})
	check(err)
	model, err := spf.Train(context.Background(), p)
	check(err)
	session, err := spf.NewSession(model) // or spf.Open("model.arrow")
	check(err)
	for _, demand := range []float64{4, 6} {
		x, err := session.Step(demand)
		check(err)
		fmt.Printf("%.2f at %.2f\n", x, session.Outputs()["price"])
	}
	// Output:
	// [3.00 1.00] at [6.00]
	// [4.50 1.50] at [9.00]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
