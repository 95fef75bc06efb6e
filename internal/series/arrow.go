package series

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spf-project/spf/internal/table"
)

// An arrowTable hands out an Arrow table's rows as text that loses nothing, so
// that they pass the same checks as a CSV's.
type arrowTable struct {
	reader *table.Reader
	batch  arrow.Record
	row    int // the next one, within the batch
	line   int
	zones  []*time.Location // of each column of timestamps that has one
	cells  []string
}

func openArrow(r io.Reader, name string, f Format) (*sheet, error) {
	reader, err := table.NewReader(r, name)
	if err != nil {
		return nil, err
	}
	s, err := arrowSheet(reader, name, f)
	if err != nil {
		reader.Close()
		return nil, err
	}
	s.close = reader.Close
	return s, nil
}

func arrowSheet(reader *table.Reader, name string, f Format) (*sheet, error) {
	fields := reader.Schema().Fields()
	t := &arrowTable{reader: reader, zones: make([]*time.Location, len(fields)), cells: make([]string, len(fields))}
	var names []string
	for i, field := range fields {
		names = append(names, field.Name)
		if kind, ok := field.Type.(*arrow.TimestampType); ok && kind.TimeZone != "" {
			var err error
			if t.zones[i], err = kind.GetZone(); err != nil {
				return nil, fmt.Errorf("%s: column %q: %w; convert it to UTC", name, field.Name, err)
			}
		}
	}
	h := matchHeader(names, f, 0, "")
	if !h.complete(f) {
		return nil, h.mismatch(name, f)
	}
	f.Decimal, f.Separator = ".", ""
	return newSheet(name, f, h, t.next)
}

func (t *arrowTable) next() (line int, cells []string, err error) {
	for t.batch == nil || t.row == int(t.batch.NumRows()) {
		t.row = 0
		if t.batch, err = t.reader.Read(); err != nil {
			return 0, nil, err
		}
	}
	for i, column := range t.batch.Columns() {
		t.cells[i] = cellText(column, t.row, t.zones[i])
	}
	t.row++
	t.line++
	return t.line, t.cells, nil
}

func cellText(column arrow.Array, row int, zone *time.Location) string {
	if table.IsNull(column, row) {
		return ""
	}
	switch column := column.(type) {
	case *array.Timestamp:
		t := column.Value(row).ToTime(column.DataType().(*arrow.TimestampType).Unit)
		if zone == nil {
			return t.Format(zonelessTime)
		}
		return t.In(zone).Format(time.RFC3339Nano)
	case *array.Float32:
		return strconv.FormatFloat(float64(column.Value(row)), 'g', -1, 64)
	case array.ListLike:
		return "a list"
	}
	return strings.Clone(strings.TrimSpace(column.ValueStr(row))) // the batch's memory is reused
}
