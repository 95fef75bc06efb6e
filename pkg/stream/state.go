package stream

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
)

const keyState = "spf.state"

// A State is all that a follower needs to go on after an observed row.
type State struct {
	Follower string `json:"follower"` // as in KeyFollower
	Solver   string `json:"solver"`
	Snapshot
	Time   string `json:"time"`   // the row's date, if it has one
	Recent string `json:"recent"` // for each of the latest rows, "1" if it was repaired, "0" if not, "-" if it was a training row

	Problem *problem.Problem `json:"-"` // a baseline's; a model has its own
	// History may be nil. Whoever moves the Snapshot on must do the same for it, or drop it.
	History *History `json:"history,omitempty"`
}

// A Snapshot is a follower after a row.
type Snapshot struct {
	Step   int       `json:"step"`
	Xi     []float64 `json:"-"`
	Values []float64 `json:"-"` // the follower's state, which starts with x; empty before the first row
}

// A History tells which rows led to a State, and holds enough to redo the latest.
type History struct {
	Whole     bool       `json:"whole"`     // the first stretch is the path's first row
	Stretches []Stretch  `json:"-"`         // up to the State's row; the first is one row
	Snapshots []Snapshot `json:"snapshots"` // at least one, oldest first
	Rows      []float64  `json:"-"`         // ξ in each row after the first snapshot
}

// A Stretch stands for the rows after the stretch before it.
type Stretch struct {
	Step   int       // of its last row
	Time   time.Time // likewise
	Digest uint64    // below DigestLimit
}

// DigestLimit keeps a digest exact as a float64.
const DigestLimit = 1 << 53

// stretchWidth counts a stretch's numbers: its step, Unix seconds, nanoseconds and digest.
const stretchWidth = 4

func matrix(name string, cols int, data []float64) follower.Tensor {
	return follower.Tensor{Name: name, Rows: len(data) / max(cols, 1), Cols: cols, Data: data}
}

// Table is the content of a state file.
func (s *State) Table() (arrow.Record, error) {
	place, err := json.Marshal(s)
	metadata := stamp(map[string]string{keyState: string(place)}, kindState)
	if s.Problem != nil {
		metadata[KeyProblem] = problemfile.Resolved(s.Problem)
	}
	tensors := []follower.Tensor{matrix(Xi, 1, s.Xi), matrix(kindState, 1, s.Values)}
	if h := s.History; h != nil {
		stretches := make([]float64, 0, stretchWidth*len(h.Stretches))
		for _, s := range h.Stretches {
			stretches = append(stretches, float64(s.Step), float64(s.Time.Unix()), float64(s.Time.Nanosecond()), float64(s.Digest))
		}
		tensors = append(tensors, matrix("stretches", stretchWidth, stretches), matrix("rows", len(s.Xi), h.Rows))
		for i, at := range h.Snapshots {
			tensors = append(tensors, matrix(fmt.Sprint(Xi, ".", i), 1, at.Xi), matrix(fmt.Sprint(kindState, ".", i), 1, at.Values))
		}
	}
	return tensorTable(metadata, tensors), err
}

// ReadState reads a state file.
func ReadState(in Input) (*State, error) {
	metadata, tensors, err := readTensors(in, kindState, "spf-sim --state")
	if err != nil {
		return nil, err
	}
	s := &State{}
	if json.Unmarshal([]byte(metadata[keyState]), s) != nil || !s.take(tensors) {
		return nil, fmt.Errorf("%s %w", in.Name, table.ErrDamaged)
	}
	if text, ok := metadata[KeyProblem]; ok {
		s.Problem, err = parseProblem(text, in.Name)
	}
	return s, err
}

// take fills in the numbers, and reports whether they fit together.
func (s *State) take(tensors []follower.Tensor) bool {
	h, count := s.History, 2
	if h != nil {
		count = 4 + 2*len(h.Snapshots)
	}
	if s.Step < 0 || s.Step > maxStep || len(tensors) != count || len(tensors[1].Data) == 0 ||
		slices.ContainsFunc(tensors, func(t follower.Tensor) bool { return kernel.FirstNotFinite(t.Data) >= 0 }) {
		return false
	}
	if s.Xi, s.Values = tensors[0].Data, tensors[1].Data; h == nil {
		return true
	}
	if tensors[2].Cols != stretchWidth || tensors[2].Rows == 0 || len(h.Snapshots) == 0 {
		return false
	}
	last := -1
	for v := range slices.Chunk(tensors[2].Data, stretchWidth) {
		if int(v[0]) <= last {
			return false
		}
		last = int(v[0])
		h.Stretches = append(h.Stretches, Stretch{last, time.Unix(int64(v[1]), int64(v[2])), uint64(v[3])})
	}
	h.Rows = tensors[3].Data
	least := h.Stretches[0].Step - 1
	for i := range h.Snapshots {
		at := &h.Snapshots[i]
		at.Xi, at.Values = tensors[4+2*i].Data, tensors[5+2*i].Data
		unstarted := at.Step < h.Stretches[0].Step && len(at.Xi)+len(at.Values) == 0
		if at.Step < least || at.Step > s.Step || !unstarted && (len(at.Xi) != len(s.Xi) || len(at.Values) != len(s.Values)) {
			return false
		}
		least = at.Step + 1
	}
	return last == s.Step && len(h.Rows) == (s.Step-h.Snapshots[0].Step)*len(s.Xi)
}
