package kernel

import (
	"slices"
	"unsafe"
)

// A Sparse is a constant matrix laid out for products. A row's terms are added in the order
// of their columns, and never fused, so its bits are the same in any layout and at any width.
type Sparse[T Float] struct {
	kernels      *set
	start, index []int32 // compressed rows, for a block of paths
	values       []T

	// For one path, neighbouring rows make a band where they can, and the rest go singly.
	diagonals, columns bandList
	factors            []T // the bands' vectors; a stencil has few distinct ones
	singles            rowList[T]
}

// A bandList computes a vector of rows at a time, in steps. A step multiplies a vector of factors by a
// vector of the input (a diagonal of the matrix) or by one element (a column). A factor of 0 is no term.
// A band's code is its first row and its number of steps, then for each step the places of the input and the factors.
type bandList struct {
	code  []int32
	count int
}

type bandFunc func(out, in, code, values pointer, count int)

type sparseSet struct {
	diagonals, columns bandFunc // may be absent
	lanes              func(out, in pointer, bytes int, start, index, values pointer, rows int)
}

// NewSparse lays out a matrix that is given by compressed rows, whose columns ascend.
func NewSparse[T Float](cols int, start, index []int32, values []float64) *Sparse[T] {
	s := &Sparse[T]{kernels: current[T](), start: make([]int32, len(start)), index: make([]int32, 0, len(index)), values: make([]T, 0, len(index))}
	rows := len(start) - 1
	for row := range rows {
		for p := start[row]; p < start[row+1]; p++ {
			if value := T(values[p]); value != 0 {
				s.index, s.values = append(s.index, index[p]), append(s.values, value)
			}
		}
		s.start[row+1] = int32(len(s.index))
	}
	b := bander[T]{Sparse: s, cols: cols, height: s.kernels.width / SizeOf[T](), known: map[[16]T]int32{}}
	var left []int32
	for row := 0; row < rows; {
		if s.kernels.diagonals != nil && rows >= b.height && b.add(min(row, rows-b.height)) {
			row += b.height
		} else {
			row, left = row+1, append(left, int32(row))
		}
	}
	s.factors = append(Aligned[T](len(s.factors))[:0], s.factors...)
	s.singles = newRowList(s, left)
	return s
}

func (s *Sparse[T]) row(i int32) []int32 { return s.index[s.start[i]:s.start[i+1]] }

// A bander finds the bands of a matrix.
type bander[T Float] struct {
	*Sparse[T]
	cols, height int
	known        map[[16]T]int32 // the places of vectors of factors
	steps        [2][]int32      // by slope: 0 for columns, 1 for diagonals
}

// stepCost is the time of a band's step, beside that of one entry or one row taken singly.
const stepCost = 3

// add makes a band of the rows from the given one on, if that is faster than taking them singly.
func (b *bander[T]) add(top int) bool {
	most, slope := (int(b.start[top+b.height]-b.start[top])+b.height)/stepCost, -1
	for try := range b.steps {
		if b.findSteps(top, try, most) {
			most, slope = len(b.steps[try])-1, try
		}
	}
	if slope < 0 {
		return false
	}
	list, steps := [...]*bandList{&b.columns, &b.diagonals}[slope], b.steps[slope]
	list.code, list.count = append(list.code, int32(top), int32(len(steps))), list.count+1
	var next [16]int32 // each row's entry
	copy(next[:b.height], b.start[top:])
	for _, col := range steps {
		var factors [16]T
		for i, p := range next[:b.height] {
			if p < b.start[top+i+1] && b.index[p] == col+int32(slope*i) {
				factors[i], next[i] = b.values[p], p+1
			}
		}
		place, ok := b.known[factors]
		if !ok {
			place = int32(len(b.factors))
			b.known[factors], b.factors = place, append(b.factors, factors[:b.height]...)
		}
		list.code = append(list.code, col, place)
	}
	return true
}

// findSteps lists where the band's diagonals or columns start. It reports whether they are few enough, and lie inside the input.
func (b *bander[T]) findSteps(top, slope, most int) bool {
	steps := b.steps[slope][:0]
	for i := 0; i < b.height && len(steps) <= most; i++ {
		for _, col := range b.row(int32(top + i)) {
			steps = append(steps, col-int32(slope*i))
		}
		slices.Sort(steps)
		steps = slices.Compact(steps)
	}
	if len(steps) == 0 {
		steps = append(steps, 0)
	}
	b.steps[slope] = steps
	return len(steps) <= most && steps[0] >= 0 && int(steps[len(steps)-1])+slope*(b.height-1) < b.cols
}

// Apply sets out = S·in, where each element of both is width floats in a row.
func (s *Sparse[T]) Apply(out, in *T, width int) {
	to, from := pointer(out), pointer(in)
	if rows := len(s.start) - 1; width > 1 && rows > 0 {
		s.kernels.lanes(to, from, width*SizeOf[T](), first(s.start), first(s.index), first(s.values), rows)
		return
	}
	if s.diagonals.count > 0 {
		s.kernels.diagonals(to, from, first(s.diagonals.code), first(s.factors), s.diagonals.count)
	}
	if s.columns.count > 0 {
		s.kernels.columns(to, from, first(s.columns.code), first(s.factors), s.columns.count)
	}
	s.singles.apply(to, from)
}

func portableSparse[T Float]() sparseSet {
	return sparseSet{lanes: func(out, in pointer, bytes int, start, index, values pointer, rows int) {
		starts := unsafe.Slice((*int32)(start), rows+1)
		columns := unsafe.Slice((*int32)(index), starts[rows])
		for row := range rows {
			sums := floatsAt[T](unsafe.Add(out, row*bytes), bytes)
			clear(sums)
			for p := int(starts[row]); p < int(starts[row+1]); p++ {
				value := *at[T](values, p*SizeOf[T]())
				for i, v := range floatsAt[T](unsafe.Add(in, int(columns[p])*bytes), bytes)[:len(sums)] {
					sums[i] += T(value * v) //nolint:unconvert // the conversion forbids fusing
				}
			}
		}
	}}
}
