package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The operands, and the places of a tile's axes, as in package kernel.
const (
	out, a, b, c                = 0, 1, 2, 3
	tileRows, tileCols, tileSum = 2, 3, 4
)

// A frame is a kernel being written. Its methods address kernel.loops.
type frame struct {
	target
	loops operand.Mem
	nests int
	mask  reg.Register // selects the lanes in use of the last vector
}

const axisBytes = 40

func (f *frame) length(axis int) operand.Mem { return f.loops.Offset(axis * axisBytes) }
func (f *frame) stride(axis, of int) operand.Mem {
	return f.loops.Offset(axis*axisBytes + 8 + 8*of)
}
func (f *frame) maskBytes() operand.Mem { return f.loops.Offset(5 * axisBytes) }
func (f *frame) useOfC() operand.Mem    { return f.loops.Offset(5*axisBytes + 8) }

// begin starts a kernel, and returns it with its name.
func (t target) begin(suffix, doc string) (*frame, string) {
	name := t.prefix() + suffix
	build.TEXT(name, build.NOSPLIT, "func(l, out, a, b, c *byte)")
	fmt.Fprintf(&declarations, "// %s\n//\n//go:noescape\nfunc %s(l *loops, out, a, b, c unsafe.Pointer)\n\n", doc, name)
	return &frame{target: t, loops: operand.Mem{Base: build.Load(build.Param("l"), build.GP64())}}, name
}

// nest writes the kernel's two outer loops around body, and its end. Body gets
// the first n operands' addresses, in registers if they are wanted there, and
// must leave them as they are.
func (f *frame) nest(n int, inRegisters bool, body func(at []operand.Op)) {
	place := func() operand.Op {
		if inRegisters {
			return build.GP64()
		}
		return build.AllocLocal(8)
	}
	var row, at []operand.Op
	for _, name := range []string{"out", "a", "b", "c"}[:n] {
		row, at = append(row, build.AllocLocal(8)), append(at, place())
		build.MOVQ(build.Load(build.Param(name), build.GP64()), row[len(row)-1])
	}
	loop := func(label string, axis int, counter operand.Op, pointers []operand.Op, inside func()) {
		build.MOVQ(inRegister(f.length(axis)), counter)
		build.Label(label)
		inside()
		for i, p := range pointers {
			if operand.IsMem(p) {
				build.ADDQ(inRegister(f.stride(axis, i)), p)
			} else {
				build.ADDQ(f.stride(axis, i), p)
			}
		}
		build.DECQ(counter)
		build.JNZ(operand.LabelRef(label))
	}
	f.nests++
	loop(fmt.Sprint("outer", f.nests), 0, build.AllocLocal(8), row, func() {
		for i := range at {
			build.MOVQ(inRegister(row[i]), at[i])
		}
		loop(fmt.Sprint("middle", f.nests), 1, place(), at, func() { body(at) })
	})
	build.VZEROUPPER()
	build.RET()
}

// inRegister copies a word to a new register.
func inRegister(word operand.Op) reg.Register {
	r := build.GP64()
	build.MOVQ(word, r)
	return r
}

// A ladder addresses up to eight places, a stride apart, from one or two bases.
type ladder struct {
	n              int
	stride, triple reg.Register
	bases          []reg.Register
}

func newLadder(stride operand.Mem, n int) *ladder {
	l := &ladder{n: n}
	if n > 1 {
		l.stride = inRegister(stride)
	}
	if n > 3 {
		l.triple = build.GP64()
		build.LEAQ(operand.Mem{Base: l.stride, Index: l.stride, Scale: 2}, l.triple)
	}
	return l
}

// from stands the ladder at an address.
func (l *ladder) from(address operand.Op) *ladder {
	l.bases = []reg.Register{inRegister(address)}
	if l.n > 4 {
		l.bases = append(l.bases, build.GP64())
		build.LEAQ(operand.Mem{Base: l.bases[0], Index: l.stride, Scale: 4}, l.bases[1])
	}
	return l
}

func (l *ladder) rung(i int) operand.Mem {
	place := operand.Mem{Base: l.bases[i/4]}
	switch i % 4 {
	case 1, 2:
		place.Index, place.Scale = l.stride, uint8(i%4)
	case 3:
		place.Index, place.Scale = l.triple, 1
	}
	return place
}

func (l *ladder) move(by operand.Op) {
	for _, base := range l.bases {
		build.ADDQ(by, base)
	}
}
