// Package baseline holds the followers that need no training.
package baseline

import (
	"fmt"
	"strings"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
)

// The baselines that scores get from the exact solution, without running them.
const (
	Optimum  = "optimum"
	Previous = "previous"
)

type entry struct {
	name    string
	sampled bool // it needs objective.sample
	build   func(*problem.Problem) (follower.Follower, error)
}

var baselines = []entry{
	{name: Optimum, build: newExact},
	{name: Previous, build: newPrevious},
	{name: "psg", build: newPSG},
	{name: "psg-sampled", build: newSampledPSG, sampled: true},
	{name: "newton", build: newNewton},
	{name: "predict-correct", build: newPredictCorrect},
}

// Names lists the baselines that can follow p, or all of them if p is nil.
func Names(p *problem.Problem) (names []string) {
	for _, b := range baselines {
		if p == nil || !b.sampled || p.HasSample() {
			names = append(names, b.name)
		}
	}
	return names
}

// Check returns an error if no baseline has the name.
func Check(name string) error {
	_, err := find(name)
	return err
}

func find(name string) (entry, error) {
	for _, b := range baselines {
		if b.name == name {
			return b, nil
		}
	}
	return entry{}, fmt.Errorf("no baseline is named %q; choose from %s", name, strings.Join(Names(nil), ", "))
}

// New returns a follower that needs no training. One that is Tunable starts
// with the step size optimum.Eta and no averaging; eval.Baseline tunes it.
func New(name string, p *problem.Problem) (follower.Follower, error) {
	b, err := find(name)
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
	follower.Follower
	Tuning() *Tuning
	// Averages reports whether Tuning.Averaging has an effect.
	Averages() bool
}
