package stream

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/spf-project/spf/internal/table"
)

// A path of two rows in each batch, so that each has a dictionary, and a block, of its own.
func TestADictionaryMayChangeBetweenBatches(t *testing.T) {
	coded := func(values arrow.DataType) arrow.DataType {
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
	}
	for _, c := range []struct {
		kind        arrow.DataType
		first, next string
		want        string
	}{
		{coded(arrow.BinaryTypes.String), `["calm", null]`, `["wild", "calm"]`, "calm||wild|calm|"},
		{coded(arrow.PrimitiveTypes.Int32), `[7, null]`, `[9, 7]`, "7||9|7|"},
		{arrow.ListOf(coded(arrow.BinaryTypes.String)), `[["a"], []]`, `[["b"], []]`, "cast it to its values"},
	} {
		h := NewHeader(walk(t, 1), true, false).Without(T, DW).WithOther("regime", c.kind)
		var input bytes.Buffer
		w := ipc.NewWriter(&input, ipc.WithSchema(h.Schema()))
		for path, text := range []string{c.first, c.next} {
			regime, _, err := array.FromJSON(memory.DefaultAllocator, c.kind, strings.NewReader(text))
			check(t, err)
			columns := []arrow.Array{table.Ints([]int64{int64(path), int64(path)}), table.Ints([]int64{0, 1}), table.Vectors(make([]float64, 4), 2), regime}
			check(t, w.Write(array.NewRecord(h.Schema(), columns, 2)))
		}
		check(t, w.Close())

		file, err := passOn(table.File, Options{PassOn: true}, input.Bytes())
		got := fmt.Sprint(err)
		if err == nil {
			text, err := passOn(table.CSV, Options{PassOn: true}, file)
			check(t, err)
			got = ""
			for _, line := range strings.Fields(string(text))[1:] {
				got += strings.Split(line, ",")[4] + "|"
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.kind, got, c.want)
		}
	}
}
