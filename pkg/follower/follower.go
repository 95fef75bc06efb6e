// Package follower says what a rule that moves a decision with the optimum must do,
// and runs one along paths. The rules are in the packages neural, baseline and checked.
package follower

import (
	"errors"

	"github.com/spf-project/spf/internal/remedy"
)

// A Follower moves decisions from step to step. It keeps scratch space but no
// history: all that a path remembers is in its state, so a run can stop and go on.
type Follower interface {
	// StateSize is the number of elements in a path's state. The first d are the decision.
	StateSize() int
	// Start writes the state at step 0, StateSize × lanes.
	Start(tick Tick, state []float64) error
	// Step moves the state from step j−1 to step j, in place.
	Step(tick Tick, state []float64) error
	// Clone returns a follower for another goroutine.
	Clone() Follower
}

// A MinimumTracker follows a local minimum exactly, and counts the steps at which it vanished.
type MinimumTracker interface{ Lost() int }

// ErrNotFinite is a follower's failure in some lanes. The other lanes' decisions are still good.
var ErrNotFinite = remedy.By(errors.New("x is no longer finite; raise time.steps, or set a tolerance to repair such rows"), "tolerance")
