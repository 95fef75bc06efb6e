package stream

import (
	"encoding/json"
	"fmt"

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
	Step     int    `json:"step"`
	Time     string `json:"time"`   // the row's date, if it has one
	Recent   string `json:"recent"` // "1" for each of the latest rows that was repaired, "0" for the others

	Problem *problem.Problem `json:"-"` // a baseline's; a model has its own
	Xi      []float64        `json:"-"`
	Values  []float64        `json:"-"` // the follower's state, which starts with x
}

// Table is the content of a state file.
func (s *State) Table() (arrow.Record, error) {
	place, err := json.Marshal(s)
	metadata := stamp(map[string]string{keyState: string(place)}, kindState)
	if s.Problem != nil {
		metadata[KeyProblem] = problemfile.Resolved(s.Problem)
	}
	return tensorTable(metadata, []follower.Tensor{
		{Name: Xi, Rows: len(s.Xi), Cols: 1, Data: s.Xi},
		{Name: kindState, Rows: len(s.Values), Cols: 1, Data: s.Values},
	}), err
}

// ReadState reads a state file.
func ReadState(in Input) (*State, error) {
	metadata, tensors, err := readTensors(in, kindState, "spf-sim --state")
	if err != nil {
		return nil, err
	}
	s := &State{}
	if json.Unmarshal([]byte(metadata[keyState]), s) != nil || s.Step < 0 || s.Step > maxStep || len(tensors) != 2 ||
		kernel.FirstNotFinite(tensors[0].Data) >= 0 || kernel.FirstNotFinite(tensors[1].Data) >= 0 {
		return nil, fmt.Errorf("%s %w", in.Name, table.ErrDamaged)
	}
	s.Xi, s.Values = tensors[0].Data, tensors[1].Data
	if text, ok := metadata[KeyProblem]; ok {
		s.Problem, err = parseProblem(text, in.Name)
	}
	return s, err
}
