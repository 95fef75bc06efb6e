package stream

import (
	"fmt"

	"github.com/spf-project/spf/internal/sysmem"
)

// EachPath hands use each whole path in turn, as a block of its own without the
// user's columns, while other threads read ahead. The block is valid during the call.
// more is false for a path that is known to be the last, as an observed one always is.
func (r *Reader) EachPath(use func(path *Block, more bool) error) error {
	var path Block // a part of a block, or else the pieces so far
	take := func(b *Block) error {
		if r.Whole() {
			for i := range b.Paths {
				path = b.path(i)
				if err := use(&path, true); err != nil {
					return err
				}
			}
			return nil
		}
		if !b.Continues && path.Len > 0 {
			if err := use(&path, true); err != nil {
				return err
			}
			path.Reset()
		}
		const copies = 3 // as it grows, and in a lane
		if err := sysmem.Check(copies * r.Bytes(b.First-path.Len, b.First+b.Len)); err != nil {
			return fmt.Errorf("%s: a path this long %w; use fewer steps", b.Place(0), err)
		}
		path.extend(b)
		return nil
	}
	err := r.Each(func() func(*Block) (func() error, error) {
		return func(b *Block) (func() error, error) { return func() error { return take(b) }, nil }
	})
	if err != nil || r.Whole() || path.Len == 0 {
		return err
	}
	return use(&path, false)
}

// path returns the ith of a block's whole paths, in the same memory.
func (b *Block) path(i int) Block {
	n := len(b.Paths)
	return Block{
		Paths: b.Paths[i : i+1], First: b.First, Len: b.Len, Errors: part(b.Errors, i, n), Repaired: part(b.Repaired, i, n),
		DW: part(b.DW, i, n), Xi: part(b.Xi, i, n), X: part(b.X, i, n), DX: part(b.DX, i, n), DXi: part(b.DXi, i, n),
		Seen: part(b.Seen, i, n), Measured: part(b.Measured, i, n),
	}
}

func part[T any](column []T, i, n int) []T { return column[len(column)/n*i:][:len(column)/n] }

// extend appends the next piece of one path.
func (b *Block) extend(piece *Block) {
	if b.Len == 0 {
		b.Paths, b.First, b.History = append(b.Paths, piece.Paths[0]), piece.First, piece.History
	}
	b.Len, b.Measured = b.Len+piece.Len, append(b.Measured, piece.Measured...)
	b.Times, b.Errors, b.Repaired = append(b.Times, piece.Times...), append(b.Errors, piece.Errors...), append(b.Repaired, piece.Repaired...)
	for _, name := range []string{DW, Xi, Seen, X, DX, DXi} {
		*b.numbers(name) = append(*b.numbers(name), *piece.numbers(name)...)
	}
}
