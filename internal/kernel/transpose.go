package kernel

import "slices"

// Transpose writes dst[j·rows + i] = src[i·cols + j].
func Transpose[T Float](dst, src []T, rows, cols int) {
	if rows == 1 || cols <= 1 || rows == 0 {
		copy(dst[:rows*cols], src[:rows*cols])
		return
	}
	_, _ = dst[rows*cols-1], src[rows*cols-1]
	axes := []Axis{{cols, [Operands]int{rows, 1}}, {rows, [Operands]int{1, cols}}}
	Map[T](Copy, axes).Run(&dst[0], &src[0], nil, nil)
}

// planTranspose plans a copy whose output is contiguous along inner and whose
// input is contiguous along one of the other axes. It returns nil where the
// assembly does not apply. Strides are in bytes.
func planTranspose[T Float](axes []Axis, inner Axis) (routine Routine[T]) {
	side := 32 / SizeOf[T]()
	found := slices.IndexFunc(axes, func(a Axis) bool { return a.Stride[A] == SizeOf[T]() })
	simd := current[T]().transpose
	if simd == nil || found < 0 || axes[found].N < side || inner.N < side {
		return nil
	}
	across, rest := axes[found], slices.Delete(slices.Clone(axes), found, found+1)
	for _, i := range squares(across.N, side) {
		for _, j := range squares(inner.N, side) {
			k := call{kernel: simd, source: inOrder}
			k.offset = advance(across.times(i.from).Stride, inner, j.from)
			k.axis[2], k.axis[3] = across, inner
			// In the order of the output, so that each of its cache lines is written in one go.
			loops := append(slices.Clone(rest), across.tiles(i.n, side), inner.tiles(j.n, side))
			slices.SortStableFunc(loops, func(x, y Axis) int { return y.Stride[Out] - x.Stride[Out] })
			routine = append(routine, k.repeat(loops))
		}
	}
	return routine
}

type run struct{ from, n int }

// squares covers 0..n with runs of whole sides; the last one overlaps.
func squares(n, side int) []run {
	if n%side == 0 {
		return []run{{0, n / side}}
	}
	return []run{{0, n / side}, {n - side, 1}}
}
