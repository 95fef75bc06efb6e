package neural

import (
	"errors"

	"github.com/spf-project/spf/internal/remedy"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/online"
	"github.com/spf-project/spf/pkg/problem"
)

// Online names the follower that sees only noisy gradients. Its model has
// no Calibration and no Step: it has an online.Frame among its weights, and a Rule.
const Online = "online"

var errUnchecked = remedy.By(errors.New("a model of the method online sees only noisy gradients, so its decisions have no check; set no tolerance"), "tolerance")

// IsOnline reports whether the model's follower is Online.
func (m *Model) IsOnline() bool { return m.Settings.Follower == Online }

// Rule returns an Online model's step, with its weights as constants or, if it is trainable, as the leaves listed.
func (m *Model) Rule(trainable bool) (online.Rule, []Weight, error) {
	frame, err := online.LoadFrame(m.Problem, m.Weights)
	if err != nil {
		return online.Rule{}, nil, err
	}
	n := network{Model: m, trainable: trainable}
	rule := online.Network(m.Problem, frame, m.Settings.Width, n.weight)
	return rule, n.step.Weights, nil
}

func (m *Model) learner() (follower.Follower, error) {
	rule, _, err := m.Rule(false)
	if err != nil {
		return nil, err
	}
	return online.New(m.Problem, rule)
}

func loadOnline(m *Model) (*Model, error) {
	_, weights, err := m.Rule(true)
	if err != nil {
		return nil, err
	}
	return m, m.has(weights)
}

func (s Settings) checkOnline(p *problem.Problem) error {
	if !p.Online && !p.HasSample() {
		return errors.New("the online follower learns from noisy gradients; give the problem objective.sample, or set objective.online if f is the loss of one row")
	}
	return within("width", s.Width, 1, MaxWidth)
}
