package daily

import (
	"bytes"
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

// A row is what tells one row of an output from another.
type row struct {
	step  int
	date  string
	xi, x []float64
}

// rowOf is a block's row, as far as a table with the header shows it.
func rowOf(h stream.Header, b *stream.Batch, i int) row {
	r := row{step: b.First + i, date: dateOf(b, i)}
	if h.Has(stream.Xi) {
		r.xi = slices.Clone(b.XiAt(i))
	}
	if h.Has(stream.X) {
		r.x = slices.Clone(b.XAt(i))
	}
	return r
}

// A copier copies steps first to last of an old output, and hands the later rows to rest.
type copier struct {
	to          *cli.StreamOutput
	first, last int
	rest        func(row)
	end         int // the latest step read, or −1
}

// copy reads the old -o file with a copier, and returns the file's last step, or −1.
func (o *output) copy(to *cli.StreamOutput, first, last int, rest func(row)) (end int, err error) {
	old, name, err := o.call.Open(o.call.Output())
	if errors.Is(err, fs.ErrNotExist) {
		return -1, nil
	}
	c := copier{to, first, last, rest, -1}
	switch {
	case err != nil:
	case to.Format == table.CSV:
		err = c.fromCSV(old)
	default:
		err = c.fromArrow(stream.Input{Name: name, Reader: old})
	}
	if err == io.EOF || errors.Is(err, table.ErrEmpty) {
		err = nil
	}
	return c.end, err
}

func (c *copier) fromArrow(in stream.Input) error {
	h := c.to.Header
	old, err := stream.Open([]stream.Input{in}, stream.Options{Known: h.Problem, PassOn: true, AllowEmpty: true})
	if err != nil {
		return err
	}
	defer old.Close()
	switch {
	case !old.Observed || !slices.EqualFunc(old.Columns, h.Columns, arrow.Field.Equal):
		return errOtherColumns
	case old.Metadata[stream.KeyFollower] != h.Metadata[stream.KeyFollower]:
		return errors.New("it holds another follower's decisions")
	}
	for b, encoder := (&stream.Batch{}), c.to.NewEncoder(); ; {
		if err := old.Next(b); err != nil {
			return err
		}
		c.end = b.First + b.Steps
		lo, hi := max(c.first-b.First, 0), min(max(c.last+1-b.First, 0), b.Rows())
		for i := hi; i < b.Rows(); i++ {
			c.rest(rowOf(h, b, i))
		}
		if lo >= hi {
			continue
		}
		b.Cut(lo, hi)
		if err := encoder.Prepare(b)(); err != nil {
			return err
		}
	}
}

// fromCSV copies the lines as they are.
func (c *copier) fromCSV(in io.Reader) error {
	var pending bytes.Buffer // read, and not yet copied
	lines := csv.NewReader(io.TeeReader(in, &pending))
	lines.ReuseRecord = true
	_, err := lines.Read()
	if err == io.EOF {
		return err
	}
	copied := lines.InputOffset()
	header := bytes.TrimPrefix(pending.Next(int(copied)), []byte("\ufeff")) // a spreadsheet adds the mark
	if err != nil || !bytes.Equal(bytes.TrimSpace(header), bytes.TrimSpace(c.to.CSVHeader())) {
		return errOtherColumns
	}
	for {
		cells, err := lines.Read()
		if err != nil {
			return err
		}
		step := c.to.Cells(cells, stream.Step)[0]
		if c.end, err = strconv.Atoi(step); err != nil {
			return fmt.Errorf("%q is not a step", step)
		}
		line := pending.Next(int(lines.InputOffset() - copied))
		switch copied = lines.InputOffset(); {
		case c.end > c.last:
			c.rest(c.parse(cells))
		case c.end < c.first:
		case bytes.HasSuffix(line, []byte("\n")):
			err = c.to.CopyCSV(line)
		default:
			err = c.to.CopyCSV(append(slices.Clip(line), '\n'))
		}
		if err != nil {
			return err
		}
	}
}

// parse leaves out a cell that is no number, and the row then equals no other.
func (c *copier) parse(cells []string) row {
	numbers := func(column string) (values []float64) {
		for _, cell := range c.to.Cells(cells, column) {
			if v, err := strconv.ParseFloat(cell, 64); err == nil {
				values = append(values, v)
			}
		}
		return values
	}
	r := row{step: c.end, xi: numbers(stream.Xi), x: numbers(stream.X)}
	if date := c.to.Cells(cells, stream.Time); date != nil {
		r.date = date[0]
	}
	return r
}
