// Package follower holds the rules that move a decision with the optimum: the
// two neural followers, the baselines, and the check that repairs a decision.
package follower

import (
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Tick is one step of a block of paths. Element i of lane p is at i·lanes + p.
type Tick struct {
	Paths []int64   // the number of each lane's path
	Step  int       // j
	T     float64   // tⱼ
	Xi    []float64 // ξⱼ, m × lanes
	DW    []float64 // Δwⱼ, k × lanes

	LastT  float64   // tⱼ₋₁; unused at step 0
	LastXi []float64 // ξⱼ₋₁; unused at step 0
}

// TickAt returns step j of a block of whole paths.
func TickAt(p *problem.Problem, b *process.Block, j int) Tick {
	last := max(j-1, 0)
	tick := Tick{Paths: make([]int64, b.Lanes), Step: j, T: p.Time(j), Xi: b.XiAt(j), DW: b.DWAt(j), LastT: p.Time(last), LastXi: b.XiAt(last)}
	for lane := range tick.Paths {
		tick.Paths[lane] = b.Path + int64(lane)
	}
	return tick
}

// Lanes is the number of paths in the block.
func (t Tick) Lanes() int { return len(t.Paths) }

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
