// Package follower holds the rules that move a decision with the optimum: the
// two neural followers, the baselines, and the check that repairs a decision.
package follower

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
