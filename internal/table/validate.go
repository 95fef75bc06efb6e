package table

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// validateBatch checks that every length and offset in a batch stays inside its
// buffer, which Arrow's Go library leaves to the caller. It may panic: see guard.
func validateBatch(batch arrow.Record, flat bool) error {
	for i, column := range batch.Columns() {
		if _, nested := column.DataType().(arrow.NestedType); nested && flat {
			continue
		}
		err := validate(column)
		if errors.Is(err, errors.ErrUnsupported) {
			return unsupported(batch.ColumnName(i))
		}
		if err != nil || int64(column.Len()) != batch.NumRows() {
			return ErrDamaged
		}
	}
	return nil
}

func validate(column arrow.Array) error {
	n, buffers := column.Len(), column.Data().Buffers()
	holds := func(buffer, count, bits int) bool {
		return buffers[buffer] != nil && count*bits <= 8*buffers[buffer].Len()
	}
	if n < 0 || n > 1<<40 || column.NullN() < 0 || column.NullN() > n {
		return ErrDamaged
	}
	if n == 0 || column.DataType().ID() == arrow.NULL {
		return nil
	}
	ok := column.NullN() == 0 || holds(0, n, 1)
	switch a := column.(type) {
	case array.ExtensionArray:
		return validate(a.Storage())
	case *array.Dictionary:
		ok = ok && validate(a.Indices()) == nil && validate(a.Dictionary()) == nil
		for i := 0; ok && i < n; i++ {
			ok = a.IsNull(i) || uint(a.GetValueIndex(i)) < uint(a.Dictionary().Len())
		}
	case *array.String, *array.Binary:
		ok = ok && ascends[int32](column, buffers[2].Len())
	case *array.LargeString, *array.LargeBinary:
		ok = ok && ascends[int64](column, buffers[2].Len())
	case array.ViewLike:
		ok = ok && holds(1, n, 8*arrow.ViewHeaderSizeBytes)
		for i := 0; ok && i < n; i++ {
			view := a.ValueHeader(i)
			ok = view.Len() >= 0 && (view.IsInline() || view.BufferOffset() >= 0 && view.BufferIndex() >= 0 &&
				holds(2+int(view.BufferIndex()), int(view.BufferOffset())+view.Len(), 8))
		}
	case *array.List, *array.Map:
		ok = ok && ascends[int32](column, column.Data().Children()[0].Len())
	case *array.LargeList:
		ok = ok && ascends[int64](column, a.ListValues().Len())
	case *array.FixedSizeList:
		ok = ok && a.ListValues().Len()/Width(a.DataType()) >= n
	case *array.Struct:
		ok = ok && !slices.ContainsFunc(a.Data().Children(), func(child arrow.ArrayData) bool { return child.Len() < n })
	default:
		fixed, isFixed := column.DataType().(arrow.FixedWidthDataType)
		if !isFixed {
			return errors.ErrUnsupported
		}
		ok = ok && fixed.BitWidth() > 0 && buffers[1] != nil && n <= 8*buffers[1].Len()/fixed.BitWidth()
	}
	if !ok {
		return ErrDamaged
	}
	for _, data := range column.Data().Children() {
		child := array.MakeFromData(data)
		err := validate(child)
		child.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// ascends reports whether a column's offsets rise from 0 or more to at most end.
func ascends[T int32 | int64](column arrow.Array, end int) bool {
	offsets, n := arrow.GetData[T](column.Data().Buffers()[1].Bytes()), column.Len()
	return len(offsets) > n && offsets[0] >= 0 && int(offsets[n]) <= end && slices.IsSorted(offsets[:n+1])
}
