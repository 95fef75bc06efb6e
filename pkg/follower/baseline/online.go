package baseline

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/online"
	"github.com/spf-project/spf/pkg/problem"
)

// Constant names the best fixed decision of an online problem.
const Constant = "constant"

// onlineNames lists the baselines of an online problem.
func onlineNames(p *problem.Problem) []string {
	if online.LacksRows(p) {
		return nil
	}
	if p.D > online.MaxDense {
		return []string{Constant, "psg"}
	}
	return []string{Constant, "psg", "newton"}
}

// A Learner is a Tunable baseline of an online problem.
type Learner struct {
	*online.Learner
	Ridges []float64 // the values worth trying for the knob online.Ridge

	tuning   Tuning
	averages bool
}

// newOnline returns a baseline that starts from the best constant on the tuning paths.
func newOnline(name string, p *problem.Problem) (follower.Follower, error) {
	paths, err := online.TuningPaths(p, 0, 1)
	if err != nil {
		return nil, err
	}
	if names := onlineNames(p); !slices.Contains(names, name) {
		return nil, fmt.Errorf("%s is no baseline for this online problem; choose from %s", name, strings.Join(names, ", "))
	}
	frame, err := online.Survey(p, paths, paths)
	if err != nil {
		return nil, err
	}
	const firstMemory = 64 // rows
	var rule online.Rule
	l := &Learner{Ridges: []float64{0}, averages: true}
	switch name {
	case Constant:
		return online.New(p, online.Constant(p, frame))
	case "psg":
		rule, l.tuning.Step, l.averages = online.PSG(p, frame), floats.Min(frame.Steps(p))/firstMemory, len(p.Spec.Constraints) == 0
	default:
		rule, l.tuning, l.Ridges = online.Newton(p, frame), Tuning{1, 1 - 1.0/firstMemory}, []float64{0.01, 0.1, 1, 10}
	}
	l.Learner, err = online.New(p, rule)
	return l, err
}

// Tuning is part of Tunable. For newton, Averaging is the weight that the old Hessian keeps.
func (l *Learner) Tuning() *Tuning { return &l.tuning }

// Averages is part of Tunable.
func (l *Learner) Averages() bool { return l.averages }

// Clone is part of follower.Follower.
func (l *Learner) Clone() follower.Follower {
	return &Learner{l.Copy(), l.Ridges, l.tuning, l.averages}
}

// Start is part of follower.Follower.
func (l *Learner) Start(tick follower.Tick, state []float64) error {
	return l.tuned().Start(tick, state)
}

// Step is part of follower.Follower.
func (l *Learner) Step(tick follower.Tick, state []float64) error { return l.tuned().Step(tick, state) }

func (l *Learner) tuned() *online.Learner {
	l.Knobs[online.Step], l.Knobs[online.Keep] = l.tuning.Step, l.tuning.Averaging
	return l.Learner
}
