package follower

import (
	"fmt"
	"strings"

	"github.com/spf-project/spf/pkg/problem"
)

// The baselines that scores get from the exact solution, without running them.
const (
	Optimum  = "optimum"
	Previous = "previous"
)

type baseline struct {
	name    string
	sampled bool // it needs objective.sample
	build   func(*problem.Problem) (Follower, error)
}

var baselines = []baseline{
	{name: Optimum, build: newExact},
	{name: Previous, build: newPrevious},
	{name: "psg", build: newPSG},
	{name: "psg-sampled", build: newSampledPSG, sampled: true},
	{name: "newton", build: newNewton},
	{name: "predict-correct", build: newPredictCorrect},
}

// Baselines lists the baselines that can follow p, or all of them if p is nil.
func Baselines(p *problem.Problem) (names []string) {
	for _, b := range baselines {
		if p == nil || !b.sampled || p.HasSample() {
			names = append(names, b.name)
		}
	}
	return names
}

// CheckBaseline returns an error if no baseline has the name.
func CheckBaseline(name string) error {
	_, err := findBaseline(name)
	return err
}

func findBaseline(name string) (baseline, error) {
	for _, b := range baselines {
		if b.name == name {
			return b, nil
		}
	}
	return baseline{}, fmt.Errorf("no baseline is named %q; choose from %s", name, strings.Join(Baselines(nil), ", "))
}

// Baseline returns a follower that needs no training. One that is Tunable starts
// with the step size optimum.Eta and no averaging; eval.Baseline tunes it.
func Baseline(name string, p *problem.Problem) (Follower, error) {
	b, err := findBaseline(name)
	if err != nil {
		return nil, err
	}
	if b.sampled && !p.HasSample() {
		return nil, fmt.Errorf("%s needs a noisy objective; add objective.sample to the problem, or use psg", name)
	}
	return b.build(p)
}

// Tuning is the settings of a gradient step.
type Tuning struct {
	Step      float64 // η
	Averaging float64 // the weight that the old average keeps: 0 for none, below 1
}

// A Tunable baseline has settings, which its later clones inherit.
type Tunable interface {
	Follower
	Tuning() *Tuning
	// Averages reports whether Tuning.Averaging has an effect.
	Averages() bool
}

// A Loser follows a local minimum exactly, and counts the steps at which it vanished.
type Loser interface{ Lost() int }
