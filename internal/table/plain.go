package table

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// PlainType is the type in which a user's column is passed on. A slice of a view
// column would drag the text of its whole batch along. A dictionary may change
// between the batches of a stream, and a file can hold only one, so it gives way to its values.
func PlainType(kind arrow.DataType) arrow.DataType {
	switch kind := kind.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.DictionaryType:
		return PlainType(kind.ValueType)
	}
	return kind
}

// Plain returns a copy of rows lo to hi of a column, in its PlainType; lo < hi.
func Plain(column arrow.Array, lo, hi int) (arrow.Array, error) {
	kind := PlainType(column.DataType())
	if kind.ID() == column.DataType().ID() {
		slice := array.NewSlice(column, int64(lo), int64(hi))
		defer slice.Release()
		return array.Concatenate([]arrow.Array{slice}, memory.DefaultAllocator)
	}
	if kind.ID() == arrow.STRING || kind.ID() == arrow.BINARY {
		return plainBytes(column, kind.(arrow.BinaryDataType), lo, hi), nil
	}
	rows, null := make([]arrow.Array, hi-lo), array.MakeArrayOfNull(memory.DefaultAllocator, kind, 1)
	for i := range rows {
		if values, at := lookUp(column, lo+i); values == nil {
			rows[i] = null
		} else {
			rows[i] = array.NewSlice(values, int64(at), int64(at+1))
			defer rows[i].Release()
		}
	}
	return array.Concatenate(rows, memory.DefaultAllocator)
}

func plainBytes(column arrow.Array, kind arrow.BinaryDataType, lo, hi int) arrow.Array {
	b := array.NewBinaryBuilder(memory.DefaultAllocator, kind)
	for i := lo; i < hi; i++ {
		switch values, at := lookUp(column, i); values := values.(type) {
		case nil:
			b.AppendNull()
		case interface{ Value(int) []byte }:
			b.Append(values.Value(at))
		default:
			b.AppendString(values.ValueStr(at))
		}
	}
	return array.MakeFromData(b.NewArray().Data())
}

// lookUp returns where the value of row i is, or nil for a null.
func lookUp(column arrow.Array, i int) (arrow.Array, int) {
	if IsNull(column, i) {
		return nil, 0
	}
	if coded, ok := column.(*array.Dictionary); ok {
		return lookUp(coded.Dictionary(), coded.GetValueIndex(i))
	}
	return column, i
}
