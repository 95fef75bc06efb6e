package kernel

import (
	"math"
	"unsafe"
)

// Of is the function itself, on one element.
func (op Op) Of(a, b, c float64) (out float64) {
	one := func(v *float64) row[float64] { return row[float64]{first: unsafe.Pointer(v)} }
	mapRow(op, 1, one(&out), one(&a), one(&b), one(&c))
	return out
}

// A row is elements that lie a number of bytes apart.
type row[T Float] struct {
	first unsafe.Pointer
	step  int
}

func (r row[T]) at(i int) *T { return (*T)(unsafe.Add(r.first, i*r.step)) }

// portableMap is the twin of the element-wise assembly, for any strides.
func portableMap[T Float](op Op) kernelFunc {
	return func(l *loops, out, a, b, c unsafe.Pointer) {
		outer, middle, inner := &l.axis[0], &l.axis[1], &l.axis[2]
		if middle.N > inner.N && inner.N < 8 { // as in a transpose too narrow for the assembly
			middle, inner = inner, middle
		}
		for i := range outer.N {
			for j := range middle.N {
				from := func(first unsafe.Pointer, of int) row[T] {
					return row[T]{unsafe.Add(first, i*outer.Stride[of]+j*middle.Stride[of]), inner.Stride[of]}
				}
				mapRow(op, inner.N, from(out, Out), from(a, A), from(b, B), from(c, C))
			}
		}
	}
}

// mapRow defines the functions. Those that cost less than a call have a loop each.
func mapRow[T Float](op Op, n int, out, a, b, c row[T]) {
	switch op {
	case Copy:
		for i := range n {
			*out.at(i) = *a.at(i)
		}
	case Add:
		for i := range n {
			*out.at(i) = *a.at(i) + *b.at(i)
		}
	case Sub:
		for i := range n {
			*out.at(i) = *a.at(i) - *b.at(i)
		}
	case Mul:
		for i := range n {
			*out.at(i) = *a.at(i) * *b.at(i)
		}
	case Div:
		for i := range n {
			*out.at(i) = *a.at(i) / *b.at(i)
		}
	case Min:
		for i := range n {
			*out.at(i) = min(*a.at(i), *b.at(i))
		}
	case Max:
		for i := range n {
			*out.at(i) = max(*a.at(i), *b.at(i))
		}
	case Less:
		for i := range n {
			*out.at(i) = pick[T](*a.at(i) < *b.at(i), 1, 0)
		}
	case Chain:
		for i := range n {
			x, y := *a.at(i), *b.at(i)
			*out.at(i) = pick(x == 0 || y == 0, 0, x*y)
		}
	case MulAdd:
		for i := range n {
			*out.at(i) = *c.at(i) + *a.at(i)**b.at(i)
		}
	case NegMulAdd:
		for i := range n {
			*out.at(i) = *c.at(i) - *a.at(i)**b.at(i)
		}
	case Select:
		for i := range n {
			*out.at(i) = pick(*a.at(i) != 0, *b.at(i), *c.at(i))
		}
	case Pow, Atan2:
		f := binary[op]
		for i := range n {
			*out.at(i) = T(f(float64(*a.at(i)), float64(*b.at(i))))
		}
	default:
		f := unary[op]
		for i := range n {
			*out.at(i) = T(f(float64(*a.at(i))))
		}
	}
}

func pick[T Float](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

var unary = [...]func(float64) float64{
	Abs: math.Abs, Sqrt: math.Sqrt, Exp: math.Exp, Expm1: math.Expm1, Log: log, Log1p: math.Log1p,
	Sin: math.Sin, Cos: math.Cos, Tan: math.Tan, Atan: math.Atan, Erf: math.Erf, Tanh: math.Tanh,
	Sigmoid:  func(a float64) float64 { return 1 / (1 + math.Exp(-a)) },
	Softplus: func(a float64) float64 { return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a))) },
}

var binary = [...]func(a, b float64) float64{
	Pow:   pow,
	Atan2: func(a, b float64) float64 { return math.Copysign(math.Atan2(a, b), a) }, // math.Atan2 loses the sign if a/b underflows
}

// On amd64, math.Log gets subnormal numbers wrong, and with it math.Pow. They are lifted first.
const smallestNormal, lift = 0x1p-1022, 54

func log(a float64) float64 {
	if a < smallestNormal {
		return math.Log(a*(1<<lift)) - lift*math.Ln2
	}
	return math.Log(a)
}

func pow(a, b float64) float64 {
	if 0 < a && a < smallestNormal && math.Abs(b) < 2 { // larger powers are 0 or ∞ anyway
		return math.Pow(a*(1<<lift), b) / math.Pow(1<<lift, b)
	}
	return math.Pow(a, b)
}
