package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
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
			result := t.copyOf(v[2])
			by(t, build.VFNMADD231PS, build.VFNMADD231PD)(v[0], v[1], result)
			return result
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

// writeMap writes the loop over a row: whole vectors up to the length of axis 2, in bytes, then a masked one.
func (t target) writeMap(fn function, scalars int) string {
	f, name := t.begin(fmt.Sprint(fn.op, scalars), fmt.Sprintf("portableMap(%s); scalar inputs: %03b.", fn.op, scalars))
	f.loadMask()
	end, rest := inRegister(f.length(2)), inRegister(f.maskBytes())
	f.nest(1+fn.arity, true, func(at []operand.Op) {
		index := build.GP64()
		inputs := make([]vec, fn.arity)
		for i := range inputs {
			if scalars>>i&1 == 1 {
				inputs[i] = t.broadcast(operand.Mem{Base: at[a+i].(vec)})
			}
		}
		element := func(masked bool) {
			for i := range inputs {
				if scalars>>i&1 == 0 {
					inputs[i] = f.load(operand.Mem{Base: at[a+i].(vec), Index: index, Scale: 1}, masked)
				}
			}
			f.store(fn.body(inputs), operand.Mem{Base: at[out].(vec), Index: index, Scale: 1}, masked)
		}
		build.XORQ(index, index)
		build.TESTQ(rest, rest)
		build.JZ(operand.LabelRef("whole"))
		build.MOVQ(end, index)
		element(true)
		build.XORQ(index, index)
		build.TESTQ(end, end)
		build.JZ(operand.LabelRef("done"))
		build.Label("whole")
		element(false)
		build.ADDQ(operand.U8(t.width), index)
		build.CMPQ(index, end)
		build.JB(operand.LabelRef("whole"))
		build.Label("done")
	})
	return name
}
