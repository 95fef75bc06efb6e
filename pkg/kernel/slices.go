package kernel

import "unsafe"

// Aligned returns n zeros that start on a cache line.
func Aligned[T Float](n int) []T {
	const line = 64
	spare := make([]T, n+line/SizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&spare[0]))%line) / SizeOf[T]()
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

// Dot is Σ aᵢ·bᵢ.
func Dot[T Float](a, b []T) T { return sumOfProducts(a, b[:len(a)], 1) }

// Finite reports whether no value is NaN or infinite, from Σ 0·vᵢ.
func Finite[T Float](values []T) bool { return sumOfProducts(values, []T{0}, 0) == 0 }

// sumOfProducts is Σ a[i]·b[i·step], for a step of 0 or 1.
func sumOfProducts[T Float](a, b []T, step int) (sum T) {
	const width, worthPlanning = 64, 2048
	done := 0
	if len(a) >= worthPlanning {
		rows, sums := len(a)/width, make([]T, width)
		along := Axis{width, [Operands]int{1, 1, step}}
		Product[T]([]Axis{{rows, [Operands]int{0, width, width * step}}}, along, false).Run(&sums[0], &a[0], &b[0], nil)
		for _, part := range sums {
			sum += part
		}
		done = rows * width
	}
	for i := done; i < len(a); i++ {
		sum += a[i] * b[i*step]
	}
	return sum
}

// Resize returns n floats of any value, in v if that has room, and otherwise on a cache line.
func Resize[T Float](v []T, n int) []T {
	if cap(v) < n {
		v = Aligned[T](max(n, cap(v)*3/2))
	}
	return v[:n]
}
