package problemfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/spf-project/spf/pkg/problem"
)

// Resolved is the problem as a file that needs no other. Every number reads back to the same bits.
func Resolved(p *problem.Problem) string {
	fields := p.Spec.AllFields()
	b, table := make([]byte, 0, sizeOf(fields)), ""
	for _, f := range fields {
		if f.Table != table {
			table = f.Table
			b = append(appendHeading(append(b, "\n["...), table), "]\n"...)
		}
		b = append(appendKey(b, f.Name), " = "...)
		b = append(appendValue(b, f.At), '\n')
	}
	return strings.TrimPrefix(unsafe.String(unsafe.SliceData(b), len(b)), "\n") // megabytes, which nothing else refers to
}

// sizeOf is about the length of the text of the fields.
func sizeOf(fields []problem.Field) int {
	size := 1 << 10
	for _, f := range fields {
		if a, ok := f.At.(*problem.Array); ok {
			size += writtenSize(*a)
		}
	}
	return size
}

func appendHeading(b []byte, table string) []byte {
	if name, ok := strings.CutPrefix(table, "state."); ok {
		return appendKey(append(b, "state."...), name)
	}
	return append(b, table...)
}

func appendValue(b []byte, at any) []byte {
	switch at := at.(type) {
	case *problem.Array:
		return appendArray(b, *at)
	case *float64:
		return appendFloat(b, *at)
	case *string:
		return appendString(b, *at)
	case *[]string:
		return appendList(b, *at, appendString)
	case *map[string]map[string]float64:
		return appendTable(b, *at, func(b []byte, values map[string]float64) []byte { return appendTable(b, values, appendFloat) })
	case *[]int:
		return appendList(b, *at, func(b []byte, n int) []byte { return strconv.AppendInt(b, int64(n), 10) })
	}
	return fmt.Append(b, reflect.ValueOf(at).Elem())
}

func appendArray(b []byte, a problem.Array) []byte {
	if a.Sparse != nil || len(a.Data) > mostPlain {
		return appendPacked(b, a)
	}
	switch len(a.Shape) {
	case 0:
		return appendFloat(b, a.Data[0])
	case 1:
		return appendList(b, a.Data, appendFloat)
	}
	b = append(b, "[\n"...)
	for row := range slices.Chunk(a.Data, a.Shape[1]) {
		b = append(appendList(append(b, "  "...), row, appendFloat), ",\n"...)
	}
	return append(b, ']')
}

func appendList[T any](b []byte, list []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range list {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

func appendFloat(b []byte, v float64) []byte {
	switch {
	case math.IsInf(v, 1):
		return append(b, "inf"...)
	case math.IsInf(v, -1):
		return append(b, "-inf"...)
	case v == math.Trunc(v) && math.Abs(v) < 1e15:
		return append(strconv.AppendFloat(b, v, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(b, v, 'g', -1, 64)
}

func appendKey(b []byte, key string) []byte {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if strings.Trim(key, bare) == "" {
		return append(b, key...)
	}
	return appendString(b, key)
}

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case unicode.IsControl(r):
			b = fmt.Appendf(b, `\u%04X`, r)
		default:
			b = append(b, string(r)...)
		}
	}
	return append(b, '"')
}
