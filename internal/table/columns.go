package table

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Floats returns a float64 column that shares the memory of values.
func Floats(values []float64) arrow.Array {
	return wrap(arrow.PrimitiveTypes.Float64, len(values), arrow.GetBytes(values))
}

// Ints returns an int64 column that shares the memory of values.
func Ints(values []int64) arrow.Array {
	return wrap(arrow.PrimitiveTypes.Int64, len(values), arrow.GetBytes(values))
}

// VectorType is the type of a column with width numbers in each row.
func VectorType(width int) arrow.DataType {
	return arrow.FixedSizeListOf(int32(width), arrow.PrimitiveTypes.Float64)
}

// Vectors returns a column with width of the values in each row, sharing their memory.
func Vectors(values []float64, width int) arrow.Array { return VectorsOf(Floats(values), width) }

// VectorsOf is Vectors for a float64 column, which may have nulls.
func VectorsOf(values arrow.Array, width int) arrow.Array {
	children := []arrow.ArrayData{values.Data()}
	return array.MakeFromData(array.NewData(VectorType(width), values.Len()/width, []*memory.Buffer{nil}, children, 0, 0))
}

// Lists returns a column whose row i holds entries offsets[i] to offsets[i+1].
func Lists(entries arrow.Array, offsets []int32) arrow.Array {
	return wrap(arrow.ListOf(entries.DataType()), len(offsets)-1, arrow.GetBytes(offsets), entries.Data())
}

func wrap(kind arrow.DataType, rows int, data []byte, children ...arrow.ArrayData) arrow.Array {
	return array.MakeFromData(array.NewData(kind, rows, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, children, 0, 0))
}

// Strings returns a column of text.
func Strings(values []string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

// Bools returns a column of truth values.
func Bools(values []bool) arrow.Array {
	b := array.NewBooleanBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

// FloatsOrNull returns a float64 column with a null for each NaN.
func FloatsOrNull(values []float64) arrow.Array {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	for _, v := range values {
		if math.IsNaN(v) {
			b.AppendNull()
		} else {
			b.Append(v)
		}
	}
	return b.NewArray()
}

// A Column is a named array.
type Column struct {
	Name   string
	Values arrow.Array
}

// New returns a table of columns of equal length.
func New(metadata map[string]string, columns ...Column) arrow.Record {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, c := range columns {
		fields[i], arrays[i] = arrow.Field{Name: c.Name, Type: c.Values.DataType(), Nullable: true}, c.Values
	}
	return array.NewRecord(NewSchema(metadata, fields), arrays, -1)
}

// NewSchema returns a schema whose metadata is sorted by key.
func NewSchema(metadata map[string]string, fields []arrow.Field) *arrow.Schema {
	sorted := arrow.MetadataFrom(metadata)
	return arrow.NewSchema(fields, &sorted)
}

// Width is the length of a fixed-size list type, and 0 for any other.
func Width(kind arrow.DataType) int {
	if list, ok := kind.(*arrow.FixedSizeListType); ok {
		return int(list.Len())
	}
	return 0
}

// Depth returns how many lists a type has around its numbers, or −1 if it holds other things.
func Depth(kind arrow.DataType) int {
	for depth := 0; ; depth++ {
		switch id := kind.ID(); {
		case arrow.IsInteger(id), id == arrow.FLOAT32, id == arrow.FLOAT64, id == arrow.NULL:
			return depth
		case id != arrow.LIST && id != arrow.LARGE_LIST && id != arrow.FIXED_SIZE_LIST:
			return -1
		}
		kind = kind.(arrow.ListLikeType).Elem()
	}
}

// Entries returns the range of list.ListValues() that rows lo to hi cover; lo < hi.
func Entries(list array.ListLike, lo, hi int) (int, int) {
	start, _ := list.ValueOffsets(lo)
	_, end := list.ValueOffsets(hi - 1)
	return int(start), int(end)
}

// AppendFloats appends the numbers in rows lo to hi of a column whose Depth is
// not −1, opening any lists. A null number becomes NaN.
func AppendFloats(dst []float64, column arrow.Array, lo, hi int) []float64 {
	if lo == hi {
		return dst
	}
	start := len(dst)
	switch a := column.(type) {
	case array.ListLike:
		lo, hi = Entries(a, lo, hi)
		return AppendFloats(dst, a.ListValues(), lo, hi)
	case *array.Float64:
		dst = append(dst, a.Float64Values()[lo:hi]...)
	case *array.Float32:
		dst = convert(dst, a.Float32Values()[lo:hi])
	default:
		dst = AppendInts(dst, column, lo, hi)
	}
	for i := lo; i < hi && column.NullN() > 0; i++ {
		if IsNull(column, i) {
			dst[start+i-lo] = math.NaN()
		}
	}
	return dst
}

// IsNull reports whether row i is null. Arrow's method denies it for a column of type null.
func IsNull(column arrow.Array, i int) bool {
	return column.IsNull(i) || column.DataType().ID() == arrow.NULL
}

// AppendInts appends rows lo to hi of a column of integers of any width.
func AppendInts[T int64 | float64](dst []T, column arrow.Array, lo, hi int) []T {
	switch a := column.(type) {
	case *array.Int64:
		return convert(dst, a.Int64Values()[lo:hi])
	case *array.Int32:
		return convert(dst, a.Int32Values()[lo:hi])
	case *array.Int16:
		return convert(dst, a.Int16Values()[lo:hi])
	case *array.Int8:
		return convert(dst, a.Int8Values()[lo:hi])
	case *array.Uint64:
		return convert(dst, a.Uint64Values()[lo:hi])
	case *array.Uint32:
		return convert(dst, a.Uint32Values()[lo:hi])
	case *array.Uint16:
		return convert(dst, a.Uint16Values()[lo:hi])
	case *array.Uint8:
		return convert(dst, a.Uint8Values()[lo:hi])
	}
	return append(dst, make([]T, hi-lo)...) // the type null
}

func convert[To int64 | float64, From arrow.IntType | arrow.UintType | float32](dst []To, src []From) []To {
	for _, v := range src {
		dst = append(dst, To(v))
	}
	return dst
}
