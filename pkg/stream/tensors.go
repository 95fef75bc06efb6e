package stream

import (
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/follower"
)

// tensorTable has a row for each tensor: its name, its shape and its values, row-major.
func tensorTable(metadata map[string]string, tensors []follower.Tensor) arrow.Record {
	var (
		names      []string
		rows, cols []int64
		values     []float64
		offsets    = []int32{0}
	)
	for _, t := range tensors {
		names, rows, cols = append(names, t.Name), append(rows, int64(t.Rows)), append(cols, int64(t.Cols))
		values = append(values, t.Data...)
		offsets = append(offsets, int32(len(values)))
	}
	return table.New(metadata,
		table.Column{Name: "name", Values: table.Strings(names)},
		table.Column{Name: "rows", Values: table.Ints(rows)},
		table.Column{Name: "cols", Values: table.Ints(cols)},
		table.Column{Name: "values", Values: table.Lists(table.Floats(values), offsets)})
}

// readTensors reads what tensorTable holds, from a file that must be of the given kind.
func readTensors(in Input, kind, writer string) (metadata map[string]string, tensors []follower.Tensor, err error) {
	r, err := table.NewReader(in.Reader, in.Name)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	metadata = table.Metadata(r.Schema())
	if err := checkFormat(metadata, in.Name); err != nil {
		return nil, nil, err
	}
	if metadata[KeyKind] != kind || !holdsTensors(r.Schema()) {
		return nil, nil, fmt.Errorf("%s is not a %s file; give one as %s wrote it", in.Name, kind, writer)
	}
	for {
		batch, err := r.Read()
		if err == io.EOF {
			return metadata, tensors, nil
		}
		if err != nil {
			return nil, nil, err
		}
		for i := range int(batch.NumRows()) {
			rows, cols := table.AppendInts[int64](nil, batch.Column(1), i, i+1)[0], table.AppendInts[int64](nil, batch.Column(2), i, i+1)[0]
			t := follower.Tensor{
				Name: strings.Clone(batch.Column(0).ValueStr(i)), Rows: int(rows), Cols: int(cols),
				Data: table.AppendFloats(nil, batch.Column(3).(array.ListLike), i, i+1),
			}
			if rows < 0 || cols < 0 || float64(rows)*float64(cols) != float64(len(t.Data)) {
				return nil, nil, fmt.Errorf("%s %w (tensor %.40q is not %d×%d)", in.Name, table.ErrDamaged, t.Name, rows, cols)
			}
			tensors = append(tensors, t)
		}
	}
}

func holdsTensors(schema *arrow.Schema) bool {
	f := schema.Fields()
	return len(f) == 4 && f[0].Name == "name" && !arrow.IsNested(f[0].Type.ID()) &&
		arrow.IsInteger(f[1].Type.ID()) && arrow.IsInteger(f[2].Type.ID()) && table.Depth(f[3].Type) == 1
}
