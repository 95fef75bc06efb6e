package sim

import (
	"slices"
	"strings"
	"sync"

	"github.com/spf-project/spf/internal/decide"
	"github.com/spf-project/spf/pkg/stream"
)

// A model is stale if a refit would save repairs. The evidence is those of the
// last recentRows observed rows that it was not trained on: at least staleRepairs
// needed repair, and their share is staleExcess above that in its last training rows.
const recentRows, staleRepairs, staleExcess = 100, 10, 0.2

// The marks in stream.State.Recent.
const markSound, markRepaired, markTrained = "0", "1", "-"

// A staleness watches the repairs on observed rows.
type staleness struct {
	job     *job
	recent  *string   // a daily job carries it from run to run
	trained []float64 // the sorted digests of the training rows
	usual   func() float64
	warned  bool // since the repairs were last rare
}

func newStaleness(j *job) *staleness {
	s := &staleness{job: j, recent: new(string), trained: decide.Digests(j.stored)}
	s.usual = sync.OnceValue(func() float64 { return decide.UsualRepairs(j.stored, j.repairs.tolerance) })
	if j.daily != nil {
		s.recent = &j.daily.Recent
	}
	return s
}

// add takes in a block that has been written. A live run may never end, so it warns at once.
func (s *staleness) add(b *stream.Batch) {
	m := s.job.header.Problem.M
	for row, repaired := range b.Repaired {
		mark := markSound
		if _, trained := slices.BinarySearch(s.trained, decide.Digest(b.Xi[row*m:][:m])); trained {
			mark = markTrained
		} else if repaired {
			mark = markRepaired
		}
		if *s.recent = (*s.recent)[max(len(*s.recent)+1-recentRows, 0):] + mark; s.job.header.Live {
			s.warn()
		}
	}
}

func (s *staleness) warn() {
	repairs, rows := strings.Count(*s.recent, markRepaired), len(*s.recent)-strings.Count(*s.recent, markTrained)
	if repairs < staleRepairs/2 {
		s.warned = false
	}
	share := float64(repairs) / float64(rows)
	if s.warned || repairs < staleRepairs || share < staleExcess || share < staleExcess+s.usual() {
		return
	}
	s.job.Notef("the model is stale: %d of the last %d rows needed repair; refit it to recent data with spf-train", repairs, rows)
	s.warned = true
}
