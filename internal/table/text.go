package table

import (
	_ "time/tzdata" // Windows and small containers have no database of zones

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// Text is a value that is not null, as text. Unlike in Arrow's own, a timestamp
// has a zone only if its column has one, and is in UTC if that zone is unknown.
func Text(column arrow.Array, i int) string {
	switch a := column.(type) {
	case *array.Dictionary:
		return Text(a.Dictionary(), a.GetValueIndex(i))
	case *array.Timestamp:
		const layout = "2006-01-02 15:04:05.999999999"
		kind := a.DataType().(*arrow.TimestampType)
		t := a.Value(i).ToTime(kind.Unit)
		if kind.TimeZone == "" {
			return t.Format(layout)
		}
		if zone, err := kind.GetZone(); err == nil {
			t = t.In(zone)
		}
		return t.Format(layout + "Z0700")
	}
	return column.ValueStr(i)
}
