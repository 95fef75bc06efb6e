package problemfile

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sparse"
)

// Every stage reads its problem as it starts, and a TOML parser is slow over numbers.
// So a large or sparse array is written as a table of base64 strings, little-endian:
//
//	{shape = [2, 3], values = '…'}                           float64, row by row
//	{shape = [2, 3], values = '…', start = '…', index = '…'} compressed rows, int32

// mostPlain is the most numbers that an array has if it is written for people to read.
const mostPlain = 1000

// writtenSize is about the number of bytes in which an array is written, and no less.
func writtenSize(a problem.Array) int {
	const longestNumber, table = 27, 100
	switch m := a.Sparse; {
	case m != nil:
		return table + base64.StdEncoding.EncodedLen(4*len(m.Start)+12*len(m.Index))
	case len(a.Data) > mostPlain:
		return table + base64.StdEncoding.EncodedLen(8*len(a.Data))
	}
	return table + longestNumber*len(a.Data)
}

func appendPacked(b []byte, a problem.Array) []byte {
	b = appendValue(append(b, "{shape = "...), &a.Shape)
	if m := a.Sparse; m != nil {
		b = pack(pack(pack(b, "values", m.Value), "start", m.Start), "index", m.Index)
	} else {
		b = pack(b, "values", a.Data)
	}
	return append(b, '}')
}

func pack[T int32 | float64](b []byte, key string, numbers []T) []byte {
	b = fmt.Appendf(b, ", %s = '", key)
	return append(base64.StdEncoding.AppendEncode(b, arrow.GetBytes(numbers)), '\'')
}

// unpackArray reads what appendPacked wrote. problem.New checks that its parts agree.
func unpackArray(table map[string]any) (a problem.Array, err error) {
	shape, ok := toList(table["shape"], toInt)
	a.Shape, a.Data = shape, unpack[float64](table["values"], &ok)
	if len(table) == 4 && len(shape) == 2 {
		start, index := unpack[int32](table["start"], &ok), unpack[int32](table["index"], &ok)
		a = problem.SparseMatrix(&sparse.Matrix{Rows: shape[0], Cols: shape[1], Start: start, Index: index, Value: a.Data})
	} else if len(table) != 2 {
		ok = false
	}
	if !ok {
		return a, errors.New("is a table, but no packed array, or a damaged one; give a number, a vector, a matrix or the name of a file")
	}
	return a, nil
}

// unpack decodes a string, and clears ok if that fails.
func unpack[T int32 | float64](value any, ok *bool) []T {
	text, isText := value.(string)
	size := binary.Size(T(0))
	numbers := make([]T, base64.StdEncoding.DecodedLen(len(text))/size+1)
	n, err := base64.StdEncoding.Decode(arrow.GetBytes(numbers), []byte(text))
	*ok = *ok && isText && err == nil && n%size == 0
	return numbers[:n/size]
}
