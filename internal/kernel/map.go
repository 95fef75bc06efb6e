package kernel

// An Op is an element-wise function of the operands a, b and c.
type Op uint8

// The element-wise functions. All pass NaN on, but for Less, Chain's zeros and
// the branch that Select leaves.
const (
	Copy Op = iota
	Abs
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Sin
	Cos
	Tan
	Atan
	Erf
	Tanh
	Sigmoid
	Softplus
	Add
	Sub
	Mul
	Div
	Pow
	Atan2 // the angle of the point (b, a)
	Min
	Max
	Less      // 1 if a < b, else 0
	Chain     // a·b, but 0 if either is 0, even beside ∞ or NaN
	MulAdd    // c + a·b
	NegMulAdd // c − a·b
	Select    // b if a ≠ 0, else c
	opCount
)

// Arity is the number of inputs.
func (op Op) Arity() int {
	switch {
	case op < Add:
		return 1
	case op < MulAdd:
		return 2
	}
	return 3
}

// Map plans out = op(a, b, c) over the axes, outermost first. The output may
// be one of the inputs, element for element.
func Map[T Float](op Op, axes []Axis) Routine[T] {
	axes = Merge(inBytes[T](axes))
	size, kernels := SizeOf[T](), current[T]()
	inner := Axis{N: 1}
	if len(axes) > 0 {
		inner, axes = axes[len(axes)-1], axes[:len(axes)-1]
	}
	if isEmpty(axes) || inner.N == 0 {
		return nil
	}
	if op == Copy && inner.Stride[Out] == size && inner.Stride[A] > size {
		if routine := planTranspose[T](axes, inner); routine != nil {
			return routine
		}
	}
	if last := len(axes) - 1; last > 0 && inner.N*size <= kernels.width && axes[last].N < min(8, axes[last-1].N) {
		axes[last], axes[last-1] = axes[last-1], axes[last] // rows this short need a long loop around them
	}
	k := call{kernel: portableMap[T](op), source: inOrder}.repeat(axes)
	k.axis[2] = inner
	scalars, contiguous := 0, inner.N == 1 || inner.Stride[Out] == size
	for i := A; i <= op.Arity() && inner.N > 1; i++ {
		if inner.Stride[i] == 0 {
			scalars |= 1 << (i - A)
		} else if inner.Stride[i] != size {
			contiguous = false
		}
	}
	if simd := kernels.maps[op][scalars]; simd != nil && contiguous {
		k.kernel, k.mask = simd, inner.N*size%kernels.width
		k.axis[2].N = inner.N*size - k.mask
	}
	return Routine[T]{k}
}

func isEmpty(axes []Axis) bool {
	for _, axis := range axes {
		if axis.N == 0 {
			return true
		}
	}
	return false
}
