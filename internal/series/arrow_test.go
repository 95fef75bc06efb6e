package series

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/spf-project/spf/internal/table"
)

func arrowText(t *testing.T, format table.Format, kind arrow.DataType, dates string) string {
	t.Helper()
	when, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(dates))
	if err != nil {
		t.Fatal(err)
	}
	batch := table.New(nil,
		table.Column{Name: "A", Values: table.FloatsOrNull([]float64{1.234, math.NaN(), 1e-300})},
		table.Column{Name: "b", Values: table.Ints([]int64{1, 2, 3})},
		table.Column{Name: "when", Values: when})
	var out bytes.Buffer
	w, err := table.NewWriter(&out, format, batch.Schema(), table.Options{})
	if err != nil || w.Write(batch) != nil || w.Close() != nil {
		t.Fatal("the table was not written", err)
	}
	return out.String()
}

func TestArrowAsData(t *testing.T) {
	const dates = `["2024-01-03", "2024-01-02", "2024-01-01"]`
	for _, kind := range []arrow.DataType{arrow.BinaryTypes.String, arrow.FixedWidthTypes.Date32, &arrow.TimestampType{Unit: arrow.Nanosecond}} {
		for _, format := range []table.Format{table.File, table.Stream} {
			text := arrowText(t, format, kind, dates)
			wantRows(t, text, ab, "2024-01-01[1e-300 3] 2024-01-02[] 2024-01-03[1.234 1]")
			_, err := read(text[:len(text)-4], ab)
			wantError(t, err, "cut short")
			_, err = read(text, Format{Columns: []string{"c"}})
			wantError(t, err, `f.csv: no column "c"; the header has "A", "b", "when"`)
		}
	}
	zoned := arrowText(t, table.File, &arrow.TimestampType{Unit: arrow.Second, TimeZone: "+09:00"}, "[7200, 3600, 0]")
	wantRows(t, zoned, Format{Columns: []string{"b"}}, "1970-01-01T09:00:00+09:00[3] 1970-01-01T10:00:00+09:00[2] 1970-01-01T11:00:00+09:00[1]")
}
