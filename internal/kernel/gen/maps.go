package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A function is one of kernel's Ops. Its body may not overwrite its inputs.
type function struct {
	op    string
	arity int
	body  func(v []vec) vec
}

func (t target) functions() []function {
	unary := func(op string, f func(vec) vec) function {
		return function{op, 1, func(v []vec) vec { return f(v[0]) }}
	}
	binary := func(op string, f func(x, y vec) vec) function {
		return function{op, 2, func(v []vec) vec { return f(v[0], v[1]) }}
	}
	keepNaN := func(f func(x, y vec) vec) func(x, y vec) vec {
		return func(x, y vec) vec { return t.where(x, unordered, x, x, f(x, y)) }
	}
	return []function{
		unary("Copy", func(x vec) vec { return x }),
		unary("Abs", t.abs),
		unary("Sqrt", func(x vec) vec { return t.apply(build.VSQRTPS, build.VSQRTPD, x) }),
		unary("Exp", t.exp),
		unary("Log", t.log),
		unary("Tanh", t.tanh),
		unary("Sigmoid", t.sigmoid),
		unary("Softplus", t.softplus),
		binary("Add", t.add),
		binary("Sub", t.sub),
		binary("Mul", t.mul),
		binary("Div", t.div),
		binary("Min", keepNaN(t.min)),
		binary("Max", keepNaN(t.max)),
		binary("Less", func(x, y vec) vec { return t.where(x, less, y, t.number(1), t.number(0)) }),
		binary("Chain", func(x, y vec) vec {
			zero := t.number(0)
			return t.where(x, equal, zero, zero, t.where(y, equal, zero, zero, t.mul(x, y)))
		}),
		{"MulAdd", 3, func(v []vec) vec { return t.accumulate(t.copyOf(v[2]), v[0], v[1]) }},
		{"NegMulAdd", 3, func(v []vec) vec {
			return t.update(build.VFNMADD231PS, build.VFNMADD231PD, t.copyOf(v[2]), v[0], v[1])
		}},
		{"Select", 3, func(v []vec) vec { return t.where(v[0], equal, t.number(0), v[2], v[1]) }},
	}
}

// maps writes each function for each choice of the inputs that are scalars.
func (t target) maps() {
	fmt.Fprintln(&tables, "maps: [opCount][8]kernelFunc{")
	for _, f := range t.functions() {
		variants := 1<<f.arity - 1
		if f.op == "Copy" {
			variants++ // only a fill has nothing but scalars
		}
		fmt.Fprintf(&tables, "%s: {", f.op)
		for scalars := range variants {
			fmt.Fprintf(&tables, "%s, ", t.writeMap(f, scalars))
		}
		fmt.Fprintln(&tables, "},")
	}
	fmt.Fprintln(&tables, "},")
}

// writeMap writes the loops over a row, which has whole vectors up to the length
// of axis 2, in bytes, and then a masked one. Rows of one vector get a loop of their own.
func (t target) writeMap(fn function, scalars int) string {
	f, name := t.begin(fmt.Sprint(fn.op, scalars), fmt.Sprintf("portableMap(%s); scalar inputs: %03b.", fn.op, scalars))
	unroll := 2
	if fn.arity == 1 && fn.op != "Log" && t.wide() {
		unroll = 4 // the long chains of exp and its kin need this many to fill the pipes; Log has too few registers
	}
	end, rest := inRegister(f.length(2)), inRegister(f.maskBytes())
	// row returns the code for n vectors of a row, at an index if there is one.
	row := func(at []operand.Op) func(index reg.Register, n int, masked bool) {
		inputs := make([]vec, fn.arity)
		for i := range inputs {
			if scalars>>i&1 == 1 {
				inputs[i] = t.broadcast(operand.Mem{Base: at[a+i].(reg.Register)})
			}
		}
		return func(index reg.Register, n int, masked bool) {
			place := func(of, vector int) operand.Mem {
				return operand.Mem{Base: at[of].(reg.Register), Index: index, Scale: 1, Disp: vector * t.width}
			}
			for i := range inputs {
				if scalars>>i&1 == 0 {
					inputs[i] = make(vec, n)
					for v := range n {
						inputs[i][v] = f.load(place(a+i, v), masked)
					}
				}
			}
			result := fn.body(inputs)
			for v := range n {
				f.store(result.at(v), place(out, v), masked)
			}
		}
	}
	if fn.arity > 1 || fn.op == "Copy" {
		build.TESTQ(rest, rest)
		build.JNZ(operand.LabelRef("wide"))
		build.CMPQ(end, operand.U8(t.width))
		build.JNE(operand.LabelRef("wide"))
		f.nest(1+fn.arity, true, func(at []operand.Op) { row(at)(nil, 1, false) })
		build.Label("wide")
	}
	f.loadMask()
	f.nest(1+fn.arity, true, func(at []operand.Op) {
		index, vectors := build.GP64(), row(at)
		build.TESTQ(rest, rest)
		build.JZ(operand.LabelRef("whole"))
		vectors(end, 1, true)
		build.Label("whole")
		build.XORQ(index, index)
		for _, n := range []int{unroll, 1} {
			turn, done, last := fmt.Sprint("turn", n), fmt.Sprint("done", n), build.GP64()
			build.LEAQ(operand.Mem{Base: end, Disp: -n * t.width}, last)
			build.CMPQ(index, last)
			build.JG(operand.LabelRef(done))
			build.Label(turn)
			vectors(index, n, false)
			build.ADDQ(operand.U32(n*t.width), index)
			build.CMPQ(index, last)
			build.JLE(operand.LabelRef(turn))
			build.Label(done)
		}
	})
	return name
}
