package kernel

import (
	"slices"
	"unsafe"
)

// Aligned returns n zeros that start on a cache line.
func Aligned[T Float](n int) []T {
	const line = 64
	spare := make([]T, n+line/SizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&spare[0]))%line) / SizeOf[T]()
	return spare[skip : skip+n : skip+n]
}

// Convert copies src to dst, changing the precision.
func Convert[To, From Float](dst []To, src []From) {
	if dst = dst[:len(src)]; SizeOf[To]() < SizeOf[From]() {
		whole := len(src) / 8 * 8
		chosen[1].narrow(first(dst), first(src), 8*whole)
		dst, src = dst[whole:], src[whole:]
	}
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

// Dot is Σ aᵢ·bᵢ, for long vectors of either precision. It plans a product each time, which Inner does not.
func Dot[T Float](a, b []T) (sum T) {
	const width = 64
	rows, sums := len(a)/width, make([]T, width)
	if b = b[:len(a)]; rows > 0 {
		Product[T]([]Axis{{rows, [Operands]int{A: width, B: width}}}, Axis{width, [Operands]int{1, 1, 1}}, NoC).Run(&sums[0], &a[0], &b[0], nil)
	}
	for i := rows * width; i < len(a); i++ {
		sum += a[i] * b[i]
	}
	for _, part := range sums {
		sum += part
	}
	return sum
}

// Finite reports whether no value is NaN or infinite.
func Finite[T Float](values []T) bool {
	return current[T]().finite(first(values), len(values)*SizeOf[T]()) == 1
}

func first[T any](v []T) pointer { return pointer(unsafe.SliceData(v)) }

// FirstNotFinite returns the index of the first NaN or infinity, or −1.
func FirstNotFinite[T Float](values []T) int {
	if Finite(values) {
		return -1
	}
	return slices.IndexFunc(values, func(v T) bool { return 0*v != 0 })
}

// Resize returns n floats of any value, in v if that has room, and otherwise on a cache line.
func Resize[T Float](v []T, n int) []T {
	if cap(v) < n {
		v = Aligned[T](max(n, cap(v)*3/2))
	}
	return v[:n]
}
