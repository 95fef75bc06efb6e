package kernel

import (
	"cmp"
	"slices"
	"unsafe"
)

// A Sparse is a constant matrix laid out for products. Its rows are sorted by
// length, so that the processor foresees where each loop ends.
type Sparse[T Float] struct {
	runs    []rowRun
	rows    []int32 // in the order of the runs
	entries []entry[T]
}

type rowRun struct{ length, count int }

type entry[T Float] struct {
	value T
	col   int
}

// NewSparse lays out a matrix that is given by compressed rows.
func NewSparse[T Float](start, index []int32, values []float64) *Sparse[T] {
	const window = 1024 // rows that are sorted together; more would scatter the output
	s := &Sparse[T]{rows: make([]int32, len(start)-1), entries: make([]entry[T], 0, len(index))}
	for i := range s.rows {
		s.rows[i] = int32(i)
	}
	length := func(row int32) int { return int(start[row+1] - start[row]) }
	for rows := range slices.Chunk(s.rows, window) {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(length(a), length(b)) })
	}
	for _, row := range s.rows {
		if n := len(s.runs); n == 0 || s.runs[n-1].length != length(row) {
			s.runs = append(s.runs, rowRun{length: length(row)})
		}
		s.runs[len(s.runs)-1].count++
		for p := start[row]; p < start[row+1]; p++ {
			s.entries = append(s.entries, entry[T]{T(values[p]), int(index[p])})
		}
	}
	return s
}

// Apply sets out = S·in, where each element of both is width floats in a row.
// Terms are added in index order, and never fused, at any width.
func (s *Sparse[T]) Apply(out, in *T, width int) {
	if width == 1 {
		s.applyOne(unsafe.Pointer(out), unsafe.Pointer(in))
		return
	}
	element := func(base *T, i int) []T {
		return unsafe.Slice(at[T](unsafe.Pointer(base), i*width*SizeOf[T]()), width)
	}
	rows, entries := s.rows, s.entries
	for _, r := range s.runs {
		for _, row := range rows[:r.count] {
			sums := element(out, int(row))
			clear(sums)
			for _, e := range entries[:r.length] {
				for i, v := range element(in, e.col)[:len(sums)] {
					sums[i] += T(e.value * v) //nolint:unconvert // the conversion forbids fusing
				}
			}
			entries = entries[r.length:]
		}
		rows = rows[r.count:]
	}
}

func (s *Sparse[T]) applyOne(out, in unsafe.Pointer) {
	size := int(unsafe.Sizeof(T(0)))
	rows, entries := s.rows, s.entries
	for _, r := range s.runs {
		these := entries[:r.length*r.count]
		switch r.length {
		case 1:
			for i, row := range rows[:len(these)] {
				*(*T)(unsafe.Add(out, int(row)*size)) = 0 + T(these[i].value**(*T)(unsafe.Add(in, these[i].col*size))) //nolint:unconvert // the conversion forbids fusing
			}
		default:
			for _, row := range rows[:r.count] {
				var sum T
				for _, e := range these[:r.length] {
					sum += T(e.value * *(*T)(unsafe.Add(in, e.col*size))) //nolint:unconvert // the conversion forbids fusing
				}
				*(*T)(unsafe.Add(out, int(row)*size)), these = sum, these[r.length:]
			}
		}
		rows, entries = rows[r.count:], entries[r.length*r.count:]
	}
}
