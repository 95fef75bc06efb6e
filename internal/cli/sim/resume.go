package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/series"
	"github.com/spf-project/spf/pkg/stream"
)

// A resumption carries one observed path from run to run.
type resumption struct {
	stream.State // after the last row written; before the first, Values is nil and Step is −1
	call         *cli.Call
	path         string

	seen     bool // a block has come
	caughtUp bool // the input is past the rows of earlier runs
	unsaved  bool
	added    int
	overhang overhang
}

func readState(c *cli.Call) (*resumption, error) {
	r := &resumption{call: c, path: c.String("state")}
	if r.path == "-" {
		return nil, cli.Usagef("--state needs the name of a file")
	}
	in, name, err := c.Open(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		r.Step = -1
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	state, err := stream.ReadState(stream.Input{Name: name, Reader: in})
	if err != nil {
		return nil, err
	}
	r.State = *state
	return r, nil
}

// bind checks that the saved state is this follower's.
func (r *resumption) bind(j *job) error {
	name, solver := j.header.Metadata[stream.KeyFollower], j.header.Metadata[stream.KeySolver]
	switch {
	case r.Values == nil:
	case r.Follower != name || r.Solver != solver || len(r.Values) != j.follower.StateSize() || len(r.Xi) != j.header.Problem.M:
		return fmt.Errorf("%s is the state of another model or follower; give that one, or start again with a new state file", r.path)
	case (r.Time != "") != j.header.Has(stream.Time):
		return fmt.Errorf("%s and %s do not both have dates; give rows like those of the earlier runs", r.path, j.in.Name())
	}
	if r.Follower, r.Solver = name, solver; j.model == nil {
		r.Problem = j.header.Problem
	}
	j.repairs.recent = []byte(r.Recent)
	return nil
}

// align drops a block's rows that earlier runs have written, and numbers the rest on from those.
func (r *resumption) align(b *stream.Block) error {
	if r.seen && !b.Continues {
		return fmt.Errorf("%s: --state follows one path, and this is a second; filter the input", b.Place(0))
	}
	r.seen, r.caughtUp = true, r.caughtUp || r.Values == nil
	old := 0
	for ; old < b.Len && !r.caughtUp; old++ {
		order, err := r.compare(b, old)
		if err != nil {
			return fmt.Errorf("%s: %w", b.Place(old), err)
		}
		if r.caughtUp = order >= 0; order > 0 {
			break
		}
	}
	if b.Cut(old, b.Len); r.Values != nil {
		b.First, b.Continues = r.Step+1, true
	}
	if b.Len > 0 && r.added == 0 && r.overhang.rows > 0 && dateOf(b, 0) != r.overhang.from {
		return r.errOverhang()
	}
	return nil
}

// dateOf is "" for rows without dates.
func dateOf(b *stream.Block, row int) string {
	if len(b.Times) == 0 {
		return ""
	}
	return b.Times[row]
}

// compare orders a row and the saved one: by date, or without dates by step.
func (r *resumption) compare(b *stream.Block, row int) (order int, err error) {
	if order = b.First + row - r.Step; r.Time != "" {
		saved, savedErr := series.ParseTime(r.Time)
		date, err := series.ParseTime(b.Times[row])
		if err = errors.Join(savedErr, err); err != nil {
			return 0, err
		}
		order = date.Compare(saved)
	}
	revised := order == 0 && !slices.Equal(b.At(b.Xi, row), r.Xi)
	switch {
	case r.Time == "" && (revised || order > 1):
		return 0, r.errUndated()
	case revised:
		r.call.Notef("the row of %s has changed since it was followed; its decision stands", r.Time)
	}
	return order, nil
}

func (r *resumption) errUndated() error {
	return fmt.Errorf("the input does not hold the row that %s stopped at, step %d; rows without dates are matched by place, so give them all", r.path, r.Step)
}

// advance notes a block that has been written. Rows that a reader has seen must never be repeated.
func (r *resumption) advance(b *stream.Block, state []float64, recent []byte, seenAtOnce bool) error {
	r.Step, r.Time, r.Recent = b.First+b.Len-1, dateOf(b, b.Len-1), string(recent)
	r.Values, r.Xi = append(r.Values[:0], state...), append(r.Xi[:0], b.At(b.Xi, b.Len-1)...)
	if r.unsaved, r.added = true, r.added+b.Len; seenAtOnce {
		return r.save()
	}
	return nil
}

// checkEnd refuses input that ended before it reached the rows of earlier runs.
func (r *resumption) checkEnd() error {
	if r.seen && !r.caughtUp && r.Time == "" {
		return r.errUndated()
	}
	if r.added < r.overhang.rows {
		return r.errOverhang()
	}
	return nil
}

// finish saves the state. The output must be complete by now.
func (r *resumption) finish() error {
	if r.added == 0 && r.Values != nil {
		r.call.Notef("no new rows; %s is still at step %d %s", r.path, r.Step, r.Time)
	}
	return r.save()
}

func (r *resumption) save() error {
	if !r.unsaved {
		return nil
	}
	rows, err := r.Table()
	if err != nil {
		return err
	}
	r.unsaved = false
	return r.call.WriteArrow(r.path, rows)
}
