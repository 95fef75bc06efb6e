package graph

import "slices"

// padded puts zeros before and after v.
func (v Value) padded(along axis, before, after Extent) Value {
	zeros := func(length Extent) Value { return Zeros(Shape{Len: 1}.with(along, length)) }
	return join(along, join(along, zeros(before), v), zeros(after))
}

// A patch is some of the elements of a vector that is otherwise zero.
type patch struct {
	from  int
	value Value
}

// quilt adds up patches to a vector of n elements. It cuts them where any starts or ends, and so adds no zeros.
func quilt(patches []patch, n int) Value {
	const mostPieces = 3 // of a patch, on average; padding it takes as many steps
	cuts := []int{0, n}
	for _, p := range patches {
		cuts = append(cuts, p.from, p.from+p.value.Len())
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	span := func(p patch) (from, to int) {
		from, _ = slices.BinarySearch(cuts, p.from)
		to, _ = slices.BinarySearch(cuts, p.from+p.value.Len())
		return from, to
	}
	pieces := 0
	for _, p := range patches {
		from, to := span(p)
		pieces += to - from
	}
	if half := len(patches) / 2; pieces > mostPieces*len(patches) {
		return quilt(patches[:half], n).Add(quilt(patches[half:], n))
	}
	sums := make([]Value, len(cuts)-1)
	for i := range sums {
		sums[i] = Zeros(Shape{Len: cuts[i+1] - cuts[i]})
	}
	for _, p := range patches {
		for i, to := span(p); i < to; i++ {
			sums[i] = sums[i].Add(p.value.Slice(cuts[i]-p.from, cuts[i+1]-p.from))
		}
	}
	return Concat(sums...)
}
