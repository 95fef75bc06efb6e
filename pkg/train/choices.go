package train

import (
	"cmp"
	"fmt"

	"github.com/spf-project/spf/pkg/problem"
)

// Choices are the settings that a user gave. The others are the method's.
type Choices struct {
	Method, Loss, Solver                       string
	Episodes, Paths, Width, Depth, Corrections *int
	Seed                                       *uint64
	Minutes                                    float64
}

// Options returns those of a run on a problem. A number of episodes that was chosen is taken exactly.
func (c Choices) Options(p *problem.Problem) (Options, error) {
	s, err := Defaults(cmp.Or(c.Method, defaultMethod(p)))
	if err != nil {
		return Options{}, err
	}
	if c.Minutes < 0 {
		return Options{}, fmt.Errorf("minutes is %v; give a number above 0", c.Minutes)
	}
	s.Loss, s.Solver, s.Seed = cmp.Or(c.Loss, s.Loss), cmp.Or(c.Solver, s.Solver), chosen(c.Seed, 1)
	s.Episodes, s.Paths, s.Corrections = chosen(c.Episodes, s.Episodes), chosen(c.Paths, s.Paths), chosen(c.Corrections, s.Corrections)
	s.Width, s.Depth = chosen(c.Width, s.Width), chosen(c.Depth, s.Depth)
	return Options{Settings: s, StopEarly: c.Episodes == nil, Untrained: chosen(c.Episodes, 1) == 0, Minutes: c.Minutes}, Check(p, s)
}

func chosen[T any](choice *T, usual T) T {
	if choice == nil {
		return usual
	}
	return *choice
}
