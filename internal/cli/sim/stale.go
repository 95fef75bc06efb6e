package sim

import (
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/pkg/stream"
)

// A model is stale if a refit would save repairs. The evidence is those of the
// last recentRows observed rows that it was not trained on: at least staleRepairs
// needed repair, and their share is staleExcess above that in its last usualRows training rows.
const recentRows, staleRepairs, staleExcess, usualRows = 100, 10, 0.2, 1000

// The marks in stream.State.Recent.
const markSound, markRepaired, markTrained = "0", "1", "-"

// A staleness watches the repairs on observed rows.
type staleness struct {
	job     *job
	recent  *string         // a daily job carries it from run to run
	trained map[string]bool // by the bytes of ξ
	usual   func() float64
	warned  bool // since the repairs were last rare
}

func newStaleness(j *job) *staleness {
	s := &staleness{job: j, recent: new(string), trained: map[string]bool{}, usual: sync.OnceValue(j.usualRepairs)}
	if j.daily != nil {
		s.recent = &j.daily.Recent
	}
	if j.trainingRows != nil {
		for i := range j.trainingRows.Len() {
			s.trained[string(arrow.GetBytes(j.trainingRows.Row(i)))] = true
		}
	}
	return s
}

// add takes in a block that has been written. A live run may never end, so it warns at once.
func (s *staleness) add(b *stream.Block) {
	m := s.job.header.Problem.M
	for row, repaired := range b.Repaired {
		mark := markSound
		if s.trained[string(arrow.GetBytes(b.Xi[row*m:(row+1)*m]))] {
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

// usualRepairs follows the model's last training rows, and returns the share that needs repair; 0 if it has none.
func (j *job) usualRepairs() float64 {
	if j.trainingRows == nil {
		return 0
	}
	r, b, m := newRunner(j, compileOutputs(j.header.Problem)), &stream.Block{}, j.trainingRows.Width
	rows, repairs := 0, 0
	for _, run := range slices.Backward(j.trainingRows.Runs()) {
		from := max(run[0], run[1]-1-(usualRows-rows))
		b.Reset()
		b.Paths, b.Len, b.Xi = []int64{0}, run[1]-from, append(b.Xi, j.trainingRows.Values[from*m:run[1]*m]...)
		_ = r.Decide(b, func(row int, _ []float64) { // a failure leaves fewer rows to go by
			if row == 0 {
				return // it starts at the optimum
			}
			if rows++; b.Repaired[row] {
				repairs++
			}
		})
		if rows >= usualRows {
			break
		}
	}
	return float64(repairs) / float64(max(rows, 1))
}
