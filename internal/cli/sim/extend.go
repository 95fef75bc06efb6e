package sim

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/stream"
)

var errOtherColumns = errors.New("it has other columns than this run writes")

// An overhang is the rows of the old -o file that are past the state, as when a
// run stopped before it saved that. They are not copied, so they must come again.
type overhang struct {
	rows int
	from string // the first one's date
}

func (o *overhang) add(date string) {
	if o.rows++; o.rows == 1 {
		o.from = date
	}
}

func (r *resumption) errOverhang() error {
	return fmt.Errorf("%s has %d rows that %s does not record, from %s on, and they would be lost; give those rows again, or another -o",
		r.call.Output(), r.overhang.rows, r.path, cmp.Or(r.overhang.from, "the last saved step"))
}

// extend starts the new -o file with the rows of the old one, up to the state.
func (r *resumption) extend(out *cli.StreamOutput) error {
	if out.Format == table.Preview && !out.Header.Live {
		return cli.Usagef("a terminal shows only the first rows, and --state would pass over the rest; add -o FILE or --format csv")
	}
	if out.Output.Direct() {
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
func (r *resumption) copyArrow(out *cli.StreamOutput, in stream.Input) (last int, err error) {
	old, err := stream.Open([]stream.Input{in}, stream.Options{Known: out.Header.Problem, PassOn: true, AllowEmpty: true})
	if errors.Is(err, table.ErrEmpty) {
		return -1, nil
	}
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
		if err = old.Next(b); err != nil {
			break
		}
		kept := min(b.Len, max(r.Step+1-b.First, 0))
		for row := kept; row < b.Len; row++ {
			r.overhang.add(dateOf(b, row))
		}
		if b.Cut(0, kept); kept > 0 {
			last, err = b.First+b.Len-1, encoder.Prepare(b)()
		}
	}
	if err == io.EOF {
		err = nil
	}
	return last, err
}

// copyCSV copies the lines as they are.
func (r *resumption) copyCSV(out *cli.StreamOutput, in stream.Input) (last int, err error) {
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
	stepAt, dateAt := slices.Index(header, stream.Step), slices.Index(header, stream.Time)
	for last = -1; ; {
		cells, err := lines.Read()
		if err == io.EOF {
			return last, nil
		}
		if err != nil {
			return 0, err
		}
		step, err := strconv.Atoi(cells[stepAt])
		if err != nil {
			return 0, fmt.Errorf("%q is not a step", cells[stepAt])
		}
		line := pending.Next(int(lines.InputOffset() - copied))
		if copied = lines.InputOffset(); step > r.Step {
			if r.overhang.add(""); dateAt >= 0 && r.overhang.rows == 1 {
				r.overhang.from = cells[dateAt]
			}
			continue
		}
		if !bytes.HasSuffix(line, []byte("\n")) {
			line = append(slices.Clip(line), '\n')
		}
		if err := out.CopyCSV(line); err != nil {
			return 0, err
		}
		last = step
	}
}
