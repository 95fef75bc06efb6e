package sim

import (
	"bytes"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/follower/checked"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/stream"
)

// A model is stale when at least staleRepairs of the last recentRows observed
// rows, and staleShare of them, needed repair.
const recentRows, staleRepairs, staleShare = 100, 10, 0.2

// repairs counts the decisions that the exact solver finished.
type repairs struct {
	tolerance   float64
	rows, total int
	recent      []byte // as in stream.State
	warned      bool   // since the repairs were last rare
}

func (r *repairs) recently() int { return bytes.Count(r.recent, []byte("1")) }

func (r *repairs) stale() bool {
	return r.recently() >= staleRepairs && float64(r.recently()) >= staleShare*float64(len(r.recent))
}

// count takes in a block that has been written. A live run may never end, so it warns at once.
func (j *job) count(b *stream.Block) {
	r := &j.repairs
	if _, checks := j.follower.(*checked.Checker); !checks {
		return
	}
	for _, repaired := range b.Repaired {
		mark := byte('0')
		if r.rows++; repaired {
			r.total, mark = r.total+1, '1'
		}
		if j.header.Observed {
			r.recent = append(r.recent[max(len(r.recent)+1-recentRows, 0):], mark)
		}
		if j.header.Live {
			j.warnIfStale()
		}
	}
}

func (j *job) warnIfStale() {
	r := &j.repairs
	if r.recently() < staleRepairs/2 {
		r.warned = false
	}
	if r.stale() && !r.warned {
		j.Notef("the model is stale: %d of the last %d rows needed repair; refit it to recent data with spf-train", r.recently(), len(r.recent))
		r.warned = true
	}
}

// report writes the closing notes.
func (j *job) report(runners []*runner) {
	if r := &j.repairs; r.rows > 0 {
		j.Notef("%d of %d rows repaired (%.1f%%), at tolerance %g", r.total, r.rows, 100*float64(r.total)/float64(r.rows), r.tolerance)
		j.warnIfStale()
	}
	lost := 0
	for _, r := range runners {
		if tracker, ok := r.loop.Follower.(follower.MinimumTracker); ok {
			lost += tracker.Lost()
		}
	}
	if lost > 0 {
		j.Notef("%s", optimum.LostNote(lost))
	}
}
