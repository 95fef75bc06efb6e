package kernel

import (
	"math"
	"unsafe"
)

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

// Of is the function itself, on one element.
func (op Op) Of(a, b, c float64) float64 { return definitions[op](a, b, c) }

var definitions = [opCount]func(a, b, c float64) float64{
	Copy:      func(a, _, _ float64) float64 { return a },
	Abs:       func(a, _, _ float64) float64 { return math.Abs(a) },
	Sqrt:      func(a, _, _ float64) float64 { return math.Sqrt(a) },
	Exp:       func(a, _, _ float64) float64 { return math.Exp(a) },
	Log:       func(a, _, _ float64) float64 { return log(a) },
	Sin:       func(a, _, _ float64) float64 { return math.Sin(a) },
	Cos:       func(a, _, _ float64) float64 { return math.Cos(a) },
	Expm1:     func(a, _, _ float64) float64 { return math.Expm1(a) },
	Log1p:     func(a, _, _ float64) float64 { return math.Log1p(a) },
	Tan:       func(a, _, _ float64) float64 { return math.Tan(a) },
	Atan:      func(a, _, _ float64) float64 { return math.Atan(a) },
	Erf:       func(a, _, _ float64) float64 { return math.Erf(a) },
	Tanh:      func(a, _, _ float64) float64 { return math.Tanh(a) },
	Sigmoid:   func(a, _, _ float64) float64 { return 1 / (1 + math.Exp(-a)) },
	Softplus:  func(a, _, _ float64) float64 { return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a))) },
	Add:       func(a, b, _ float64) float64 { return a + b },
	Sub:       func(a, b, _ float64) float64 { return a - b },
	Mul:       func(a, b, _ float64) float64 { return a * b },
	Div:       func(a, b, _ float64) float64 { return a / b },
	Pow:       func(a, b, _ float64) float64 { return math.Pow(a, b) },
	Atan2:     func(a, b, _ float64) float64 { return math.Atan2(a, b) },
	Min:       func(a, b, _ float64) float64 { return min(a, b) },
	Max:       func(a, b, _ float64) float64 { return max(a, b) },
	Less:      func(a, b, _ float64) float64 { return pick(a < b, 1, 0) },
	Chain:     func(a, b, _ float64) float64 { return pick(a == 0 || b == 0, 0, a*b) },
	MulAdd:    func(a, b, c float64) float64 { return c + a*b },
	NegMulAdd: func(a, b, c float64) float64 { return c - a*b },
	Select:    func(a, b, c float64) float64 { return pick(a != 0, b, c) },
}

// log lifts subnormal numbers, which math.Log gets wrong on amd64.
func log(a float64) float64 {
	if a < 0x1p-1022 {
		return math.Log(a*0x1p54) - 54*math.Ln2
	}
	return math.Log(a)
}

func pick(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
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

// portableMap is the twin of the element-wise assembly, for any strides.
func portableMap[T Float](op Op) kernelFunc {
	if op == Copy {
		return portableCopy[T]
	}
	f, arity := definitions[op], op.Arity()
	return func(l *loops, out, a, b, c unsafe.Pointer) {
		n, step := l.axis[2].N, l.axis[2].Stride
		l.each(func(from [Operands]int) {
			for i := range n {
				x, y, z := *at[T](a, from[A]+i*step[A]), T(0), T(0)
				if arity > 1 {
					y = *at[T](b, from[B]+i*step[B])
				}
				if arity > 2 {
					z = *at[T](c, from[C]+i*step[C])
				}
				*at[T](out, from[Out]+i*step[Out]) = T(f(float64(x), float64(y), float64(z)))
			}
		})
	}
}

// portableCopy also serves transposes too narrow for the assembly, so its longer loop goes inside.
func portableCopy[T Float](l *loops, out, a, _, _ unsafe.Pointer) {
	outer, middle, inner := &l.axis[0], &l.axis[1], &l.axis[2]
	if middle.N > inner.N && inner.N < 8 {
		middle, inner = inner, middle
	}
	for i := range outer.N {
		for j := range middle.N {
			to, from := i*outer.Stride[Out]+j*middle.Stride[Out], i*outer.Stride[A]+j*middle.Stride[A]
			for n, toStep, fromStep := inner.N, inner.Stride[Out], inner.Stride[A]; n > 0; n-- {
				*at[T](out, to) = *at[T](a, from)
				to, from = to+toStep, from+fromStep
			}
		}
	}
}

// each visits the offsets of the kernel's two outer loops.
func (l *loops) each(visit func(from [Operands]int)) {
	for i := range l.axis[0].N {
		for j := range l.axis[1].N {
			visit(advance(l.axis[0].times(i).Stride, l.axis[1], j))
		}
	}
}
