package kernel

import "unsafe"

// Aligned returns n zeros that start on a cache line.
func Aligned[T Float](n int) []T {
	const line = 64
	spare := make([]T, n+line/sizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&spare[0]))%line) / sizeOf[T]()
	return spare[skip : skip+n : skip+n]
}

// Convert copies src to dst, changing the precision.
func Convert[To, From Float](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// Accumulate adds src to dst.
func Accumulate[T Float](dst, src []T) {
	if n := len(src); n > 0 {
		_ = dst[n-1]
		Map[T](Add, []Axis{{n, [Operands]int{1, 1, 1}}}).Run(&dst[0], &dst[0], &src[0], nil)
	}
}

// Finite reports whether no value is NaN or infinite, from Σ 0·vᵢ.
func Finite[T Float](values []T) bool {
	const width, worthPlanning = 64, 2048
	rest, sum := values, T(0)
	if rows := len(values) / width; len(values) >= worthPlanning {
		sums := make([]T, width+1) // the last stays zero
		Product[T]([]Axis{{rows, [Operands]int{B: width}}}, Axis{width, [Operands]int{Out: 1, B: 1}}, false).Run(&sums[0], &sums[width], &values[0], nil)
		rest = append(sums, values[rows*width:]...)
	}
	for _, v := range rest {
		sum += 0 * v
	}
	return sum == 0
}
