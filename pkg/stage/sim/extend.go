package sim

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/pkg/stage"
	"github.com/spf-project/spf/pkg/stream"
	"github.com/spf-project/spf/pkg/table"
)

var errOtherColumns = errors.New("it has other columns than this run writes")

// extend starts the new -o file with the rows of the old one. Rows past the saved
// step are left out: their run stopped before it saved its state, so they come again.
func (r *resumption) extend(out *stage.StreamOutput) error {
	if out.Format == table.Preview && !out.Header.Live {
		return stage.Usagef("a terminal shows only the first rows, and --state would pass over the rest; add -o FILE or --format csv")
	}
	if r.Values == nil || out.Output.Direct() {
		return nil
	}
	old, name, err := r.call.Open(r.call.Output())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	copyRows := r.copyArrow
	if out.Format == table.CSV {
		copyRows = r.copyCSV
	}
	last, err := copyRows(out, stream.Input{Name: name, Reader: old})
	if err == nil && last >= 0 && last != r.Step {
		err = fmt.Errorf("it ends at step %d, but %s is at step %d", last, r.path, r.Step)
	}
	if err != nil {
		return fmt.Errorf("cannot extend %s: %w; give the file of the earlier runs, or a new name", name, err)
	}
	return nil
}

// copyArrow returns the last step that it copied, or −1.
func (r *resumption) copyArrow(out *stage.StreamOutput, in stream.Input) (last int, err error) {
	old, err := stream.Open([]stream.Input{in}, stream.Options{Known: out.Header.Problem, PassOn: true, AllowEmpty: true})
	if err != nil {
		return 0, err
	}
	defer old.Close()
	switch {
	case !old.Observed || !slices.EqualFunc(old.Columns, out.Header.Columns, arrow.Field.Equal):
		return 0, errOtherColumns
	case old.Metadata[stream.KeyFollower] != r.Follower:
		return 0, errors.New("it holds another follower's decisions")
	}
	b, encoder := &stream.Block{}, out.NewEncoder()
	for last = -1; err == nil; {
		if err = old.Next(b); err == nil && b.First <= r.Step {
			b.Cut(0, min(b.Len, r.Step+1-b.First))
			last, err = b.First+b.Len-1, encoder.Prepare(b)()
		}
	}
	if err == io.EOF {
		err = nil
	}
	return last, err
}

// copyCSV copies the lines as they are.
func (r *resumption) copyCSV(out *stage.StreamOutput, in stream.Input) (last int, err error) {
	var pending bytes.Buffer // read, and not yet copied
	lines := csv.NewReader(bufio.NewReader(io.TeeReader(in, &pending)))
	lines.ReuseRecord = true
	header, err := lines.Read()
	if err == io.EOF {
		return -1, nil
	}
	copied := lines.InputOffset()
	if err != nil || !bytes.Equal(bytes.TrimSpace(pending.Next(int(copied))), bytes.TrimSpace(out.CSVHeader())) {
		return 0, errOtherColumns
	}
	column := slices.Index(header, stream.Step)
	for last = -1; ; {
		cells, err := lines.Read()
		if err == io.EOF {
			return last, nil
		}
		if err != nil {
			return 0, err
		}
		step, err := strconv.Atoi(cells[column])
		if err != nil || step > r.Step {
			return last, err
		}
		line := pending.Next(int(lines.InputOffset() - copied))
		if !bytes.HasSuffix(line, []byte("\n")) {
			line = append(slices.Clip(line), '\n')
		}
		if err := out.CopyCSV(line); err != nil {
			return 0, err
		}
		last, copied = step, lines.InputOffset()
	}
}
