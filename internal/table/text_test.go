package table

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

func TestTimestampsKeepTheirZoneOrNone(t *testing.T) {
	for zone, want := range map[string]string{
		"":             "1970-01-01 01:00:00",
		"UTC":          "1970-01-01 01:00:00Z",
		"Asia/Tokyo":   "1970-01-01 10:00:00+0900",
		"Moon/Nowhere": "1970-01-01 01:00:00Z",
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64, strings.NewReader("[3600]"))
		if err != nil {
			t.Fatal(err)
		}
		data := array.NewData(&arrow.TimestampType{Unit: arrow.Second, TimeZone: zone}, 1, column.Data().Buffers(), nil, 0, 0)
		if got := string(appendCell(nil, array.MakeFromData(data), 0)); got != want {
			t.Errorf("zone %q: got %s, want %s", zone, got, want)
		}
	}
}
