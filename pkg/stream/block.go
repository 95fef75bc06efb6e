package stream

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/process"
)

// A Block is a table's rows for steps First to First+Len−1 of whole paths, or of a piece of one. Its
// columns are in the table's order, [path][step][element]; all arithmetic is on a process.Block.
type Block struct {
	Paths      []int64
	First, Len int
	Continues  bool // it goes on with the path of the block before

	Times     []string
	DW, Xi, X []float64
	Seen      []float64 // empty if the table has none
	Measured  []float64 // all named states, with NaN for no measurement; empty if the table has none
	History   []float64 // where the path begins; see Header.History
	DX, DXi   []float64 // [path][step][entry][element]; see Header.Entries
	Errors    []float64
	Repaired  []bool
	Other     map[string]arrow.Array // the remaining columns, by name
}

// Rows is the number of rows in the block.
func (b *Block) Rows() int { return len(b.Paths) * b.Len }

// Place names a row for a message.
func (b *Block) Place(row int) string {
	place := place(b.Paths[row/b.Len], int64(b.First+row%b.Len))
	if row < len(b.Times) {
		place += " (" + b.Times[row] + ")"
	}
	return place
}

func place(path, step int64) string { return fmt.Sprintf("path %d, step %d", path, step) }

// numbers returns one of the vector columns, or nil for any other name.
func (b *Block) numbers(name string) *[]float64 {
	switch name {
	case DW:
		return &b.DW
	case Xi:
		return &b.Xi
	case Seen:
		return &b.Seen
	case X:
		return &b.X
	case DX:
		return &b.DX
	case DXi:
		return &b.DXi
	}
	return nil
}

// Reset empties the block, and keeps its memory.
func (b *Block) Reset() {
	clear(b.Other)
	if b.Other == nil {
		b.Other = map[string]arrow.Array{}
	}
	*b = Block{
		Paths: b.Paths[:0], Times: b.Times[:0], DW: b.DW[:0], Xi: b.Xi[:0], X: b.X[:0], DX: b.DX[:0], DXi: b.DXi[:0],
		Seen: b.Seen[:0], Measured: b.Measured[:0], Errors: b.Errors[:0], Repaired: b.Repaired[:0], Other: b.Other,
	}
}

// Cut keeps rows lo to hi − 1 of a piece of one path, which has no dx or dxi.
func (b *Block) Cut(lo, hi int) {
	b.Times, b.Errors, b.Repaired = cut(b.Times, b.Len, lo, hi), cut(b.Errors, b.Len, lo, hi), cut(b.Repaired, b.Len, lo, hi)
	b.DW, b.Xi, b.X = cut(b.DW, b.Len, lo, hi), cut(b.Xi, b.Len, lo, hi), cut(b.X, b.Len, lo, hi)
	if b.Seen, b.Measured = cut(b.Seen, b.Len, lo, hi), cut(b.Measured, b.Len, lo, hi); lo > 0 {
		b.History = nil
	}
	for name, column := range b.Other {
		b.Other[name] = array.NewSlice(column, int64(lo), int64(hi))
	}
	b.First, b.Len = b.First+lo, hi-lo
}

func cut[T any](column []T, rows, lo, hi int) []T {
	width := len(column) / rows
	return append(column[:0], column[lo*width:hi*width]...)
}

// Path returns a block of one path as a lane, in the same memory.
func (b *Block) Path() *process.Block { return b.unmoved() }

// unmoved leaves the columns in the table's order, which is that of lanes only for one path.
func (b *Block) unmoved() *process.Block {
	return &process.Block{
		Lanes: len(b.Paths), Steps: b.Len - 1, First: b.First, Paths: b.Paths, Continues: b.Continues,
		DW: b.DW, Xi: b.Xi, X: b.X, Seen: b.Seen, Measured: b.Measured, History: b.History,
	}
}

// ToLanes copies the paths into lanes. If they continue, lanes must hold the piece before.
func (b *Block) ToLanes(lanes *process.Block) { lanes.Gather(b.unmoved()) }

// FromLanes returns values, [step][element][lane], as a column, in dst if that is large enough.
func (b *Block) FromLanes(dst, lanes []float64) []float64 {
	dst = kernel.Resize(dst, len(lanes))
	kernel.Transpose(dst, lanes, len(lanes)/len(b.Paths), len(b.Paths))
	return dst
}

// At returns row j of a column, in a block of one path.
func (b *Block) At(column []float64, j int) []float64 { return part(column, j, b.Len) }

// Unmeasured gives the block's first rows so many numbers each in Measured, of which the new ones are NaN.
func (b *Block) Unmeasured(rows, width int) {
	for len(b.Measured) < rows*width {
		b.Measured = append(b.Measured, math.NaN())
	}
}

// An Implier fills in Δw, as a process implies it from ξ.
type Implier struct {
	header  Header
	implier *process.Implier
	Last    []float64 // ξ in the row before a block that Continues
	lanes   process.Block
}

// NewImplier returns an Implier by the process p, for the blocks of a table.
func NewImplier(h Header, p process.Process) *Implier {
	return &Implier{header: h, implier: process.NewImplier(p)}
}

// Fill sets b.DW. It is zero in a path's first row.
func (im *Implier) Fill(b *Block) error {
	p := im.header.Problem
	lanes := &im.lanes
	b.ToLanes(lanes)
	lanes.DW, lanes.Before = kernel.Resize(lanes.DW, b.Rows()*p.K), append(lanes.Before[:0], im.Last...)
	im.implier.Fill(lanes, p.Grid())
	im.Last, b.DW = append(im.Last[:0], lanes.XiAt(lanes.Steps)...), b.FromLanes(b.DW, lanes.DW)
	if at := kernel.FirstNotFinite(b.DW); at >= 0 {
		return fmt.Errorf("%s: no finite dw takes the process to this xi; check the row", b.Place(at/p.K))
	}
	return nil
}
