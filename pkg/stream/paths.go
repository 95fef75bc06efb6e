package stream

import (
	"fmt"

	"github.com/spf-project/spf/internal/sysmem"
)

// EachPiece hands use one lane at a time, without the user's columns, while other threads read ahead:
// a whole path, or the next piece of a long or observed one. The batch is valid during the call.
func (r *Reader) EachPiece(use func(piece *Batch) error) error {
	var path Batch
	take := func(b *Batch) error {
		if b.Lanes == 1 {
			b.toLanes()
			return use(b)
		}
		for i := range b.Lanes {
			b.view(&path, i)
			if err := use(&path); err != nil {
				return err
			}
		}
		return nil
	}
	return r.each(func() func(*Batch) (func() error, error) {
		return func(b *Batch) (func() error, error) { return func() error { return take(b) }, nil }
	})
}

// view makes path the ith of a batch's whole paths, in the memory that they were read to.
func (b *Batch) view(path *Batch, i int) {
	n := b.Lanes
	path.Lanes, path.Steps, path.First, path.Paths = 1, b.Steps, b.First, b.Paths[i:i+1]
	path.DX, path.DXi, path.Errors, path.Repaired = cut(b.DX, n, i, i+1), cut(b.DXi, n, i, i+1), cut(b.Errors, n, i, i+1), cut(b.Repaired, n, i, i+1)
	for c, column := range path.Columns() {
		*column = cut(b.wire[c], n, i, i+1)
	}
}

// EachPath is EachPiece with the pieces of each path joined. more is false for
// a path that is known to be the last, as an observed one always is.
func (r *Reader) EachPath(use func(path *Batch, more bool) error) error {
	if r.Whole() {
		return r.EachPiece(func(path *Batch) error { return use(path, true) })
	}
	var path Batch
	err := r.EachPiece(func(b *Batch) error {
		if !b.Continues && path.Len() > 0 {
			if err := use(&path, true); err != nil {
				return err
			}
			path.Reset()
		}
		const copies = 3 // as it grows, and in a lane
		if err := sysmem.Check(copies * r.Bytes(b.First-path.Len(), b.First+b.Len())); err != nil {
			return fmt.Errorf("%s: a path this long %w; use fewer steps", b.Place(0), err)
		}
		path.extend(b)
		return nil
	})
	if err != nil || path.Len() == 0 {
		return err
	}
	return use(&path, false)
}

// extend appends the next piece of one path.
func (b *Batch) extend(piece *Batch) {
	if b.Lanes == 0 {
		b.Lanes, b.Steps, b.First, b.Paths, b.History = 1, -1, piece.First, append(b.Paths, piece.Paths[0]), piece.History
	}
	b.Steps, b.DX, b.DXi = b.Steps+piece.Rows(), append(b.DX, piece.DX...), append(b.DXi, piece.DXi...)
	b.Times, b.Errors, b.Repaired = append(b.Times, piece.Times...), append(b.Errors, piece.Errors...), append(b.Repaired, piece.Repaired...)
	for i, column := range b.Columns() {
		*column = append(*column, *piece.Columns()[i]...)
	}
}
