package decide

import (
	"errors"

	"github.com/spf-project/spf/pkg/follower"
)

// priced gives a follower the multipliers of the optimum at the same states. Its state is the follower's, then the optimum's.
type priced struct{ own, exact follower.Follower }

func (f *priced) StateSize() int           { return f.own.StateSize() + f.exact.StateSize() }
func (f *priced) Clone() follower.Follower { return &priced{f.own.Clone(), f.exact.Clone()} }
func (f *priced) Multipliers() []float64   { return f.exact.(follower.Pricer).Multipliers() }

func (f *priced) Start(tick follower.Tick, state []float64) error {
	n := f.own.StateSize() * tick.Lanes()
	if err := f.own.Start(tick, state[:n]); err != nil {
		return err
	}
	return f.exact.Start(tick, state[n:])
}

func (f *priced) Step(tick follower.Tick, state []float64) error {
	n := f.own.StateSize() * tick.Lanes()
	if err := f.own.Step(tick, state[:n]); err != nil {
		return err
	}
	return f.exact.Step(tick, state[n:])
}

// Carried is what each carries, and then the length of the second.
func (f *priced) Carried(dst []float64) []float64 {
	own := carried(f.own, dst)
	both := carried(f.exact, own)
	return append(both, float64(len(both)-len(own)))
}

func (f *priced) Resume(both []float64) error {
	if len(both) == 0 {
		return errors.Join(resume(f.own, nil), resume(f.exact, nil))
	}
	end := len(both) - 1
	if n := both[end]; !(n >= 0 && n <= float64(end)) {
		return errors.New("the saved multipliers are damaged; start again with a new state")
	}
	cut := end - int(both[end])
	return errors.Join(resume(f.own, both[:cut]), resume(f.exact, both[cut:end]))
}
