package online

import (
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// hasGeneral reports whether the problem has constraints besides the shorthands.
func hasGeneral(p *problem.Problem) bool { return len(p.Spec.Constraints) > 0 }

// A projector finds the nearest point that keeps to general constraints. A nil one does nothing.
type projector struct {
	corrector *follower.Corrector
	state     []float64
}

func newProjector(p *problem.Problem) (*projector, error) {
	if !hasGeneral(p) {
		return nil, nil
	}
	projection, err := p.Projection()
	if err != nil {
		return nil, err
	}
	return &projector{corrector: follower.NewCorrector(projection, optimum.Goal{}, nil)}, nil
}

func (p *projector) clone() *projector {
	if p == nil {
		return nil
	}
	return &projector{corrector: p.corrector.Clone().(*follower.Corrector)}
}

// start projects x where paths begin.
func (p *projector) start(tick follower.Tick, x []float64) error {
	if p == nil {
		return nil
	}
	return p.corrector.Start(p.aim(tick, x), x)
}

// step projects x by a search from the last decision.
func (p *projector) step(tick follower.Tick, x, last []float64) error {
	if p == nil {
		return nil
	}
	tick = p.aim(tick, x)
	copy(x, last)
	return p.corrector.Step(tick, x)
}

func (p *projector) aim(tick follower.Tick, target []float64) follower.Tick {
	p.state = append(append(p.state[:0], tick.State...), target...)
	tick.State = p.state
	return tick
}

// Carried is part of follower.Carrier. Only the projection on general constraints carries anything.
func (l *Learner) Carried(dst []float64) []float64 {
	if l.projector == nil {
		return dst
	}
	return l.projector.corrector.Carried(dst)
}

// Resume undoes Carried.
func (l *Learner) Resume(carried []float64) error {
	if l.projector == nil {
		return nil
	}
	return l.projector.corrector.Resume(carried)
}
