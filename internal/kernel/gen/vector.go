package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is an instruction set and a precision.
type target struct {
	name        string
	width, size int // bytes in a vector, and in an element
}

// A vec is a value in several registers, one for each vector of an unrolled
// loop, whose instructions then interleave. One register stands for all alike.
type vec []reg.Register

func (v vec) at(i int) reg.Register { return v[i%len(v)] }

type instruction = func(...operand.Op)

func (t target) prefix() string { return fmt.Sprintf("%sF%d", t.name, 8*t.size) }
func (t target) wide() bool     { return t.width == 64 }

// by picks a thing by precision.
func by[T any](t target, single, double T) T {
	if t.size == 4 {
		return single
	}
	return double
}

func (t target) fresh() reg.Register {
	if t.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// apply writes an instruction to a new register. Sources are in the order of the formula.
func (t target) apply(single, double instruction, sources ...vec) (result vec) {
	for i := range longest(sources...) {
		result = append(result, t.fresh())
		operands := []operand.Op{result[i]}
		for _, source := range sources {
			operands = append([]operand.Op{source.at(i)}, operands...)
		}
		by(t, single, double)(operands...)
	}
	return result
}

func longest(values ...vec) (n int) {
	for _, v := range values {
		n = max(n, len(v))
	}
	return n
}

// shift moves each element's bits by the width of the mantissa.
func (t target) shift(single, double instruction, x vec) vec {
	with := func(f instruction) instruction {
		return func(ops ...operand.Op) { f(operand.U8(t.mantissaBits()), ops[0], ops[1]) }
	}
	return t.apply(with(single), with(double), x)
}

func (t target) add(x, y vec) vec { return t.apply(build.VADDPS, build.VADDPD, x, y) }
func (t target) sub(x, y vec) vec { return t.apply(build.VSUBPS, build.VSUBPD, x, y) }
func (t target) mul(x, y vec) vec { return t.apply(build.VMULPS, build.VMULPD, x, y) }
func (t target) div(x, y vec) vec { return t.apply(build.VDIVPS, build.VDIVPD, x, y) }
func (t target) and(x, y vec) vec { return t.apply(build.VANDPS, build.VANDPD, x, y) }
func (t target) or(x, y vec) vec  { return t.apply(build.VORPS, build.VORPD, x, y) }
func (t target) xor(x, y vec) vec { return t.apply(build.VXORPS, build.VXORPD, x, y) }

// min and max return y where either is NaN.
func (t target) min(x, y vec) vec { return t.apply(build.VMINPS, build.VMINPD, x, y) }
func (t target) max(x, y vec) vec { return t.apply(build.VMAXPS, build.VMAXPD, x, y) }

func (t target) addBits(x, y vec) vec { return t.apply(build.VPADDD, build.VPADDQ, x, y) }
func (t target) copyOf(x vec) vec     { return t.apply(build.VMOVAPS, build.VMOVAPD, x) }

// accumulate returns sum + x·y, in sum's registers if it has enough.
func (t target) accumulate(sum, x, y vec) vec {
	return t.update(build.VFMADD231PS, build.VFMADD231PD, sum, x, y)
}

// horner returns p·x + c, in p's registers if it has enough.
func (t target) horner(p, x, c vec) vec {
	return t.update(build.VFMADD213PS, build.VFMADD213PD, p, x, c)
}

func (t target) update(single, double instruction, v, x, y vec) vec {
	if n := longest(x, y); len(v) < n {
		v = t.copyOf(slices.Repeat(v, n))
	}
	for i := range v {
		by(t, single, double)(y.at(i), x.at(i), v[i])
	}
	return v
}

func (t target) broadcast(from operand.Mem) vec {
	r := t.fresh()
	by(t, build.VBROADCASTSS, build.VBROADCASTSD)(from, r)
	return vec{r}
}

var pool = map[string]operand.Mem{}

// bits broadcasts a bit pattern from read-only data.
func (t target) bits(pattern uint64) vec {
	name := fmt.Sprintf("c%0*x", 2*t.size, pattern)
	if _, ok := pool[name]; !ok {
		pool[name] = build.ConstData(name, by[operand.Constant](t, operand.U32(pattern), operand.U64(pattern)))
	}
	return t.broadcast(pool[name])
}

func (t target) bitsOf(v float64) uint64 {
	return by(t, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

func (t target) number(v float64) vec { return t.bits(t.bitsOf(v)) }

// Predicates of the compare instructions.
const (
	equal     = 0x00
	unordered = 0x03
	less      = 0x11
)

// where returns yes in the lanes in which x and y meet the predicate, else no.
func (t target) where(x vec, predicate uint8, y, yes, no vec) vec {
	compare := by(t, build.VCMPPS, build.VCMPPD)
	blend := func(ops ...operand.Op) {
		no, yes, y, x, result := ops[0], ops[1], ops[2], ops[3], ops[4]
		if t.wide() {
			mask := build.K()
			compare(operand.U8(predicate), y, x, mask)
			by(t, build.VBLENDMPS, build.VBLENDMPD)(yes, no, mask, result)
			return
		}
		compare(operand.U8(predicate), y, x, result)
		by(t, build.VBLENDVPS, build.VBLENDVPD)(result, yes, no, result)
	}
	return t.apply(blend, blend, x, y, yes, no)
}

// loadMask reads the mask from a window that slides over 64 set bytes and 64 clear ones.
func (f *frame) loadMask() {
	if _, ok := pool["window"]; !ok {
		pool["window"] = build.GLOBL("window", build.RODATA|build.NOPTR)
		for i := range 16 {
			build.DATA(8*i, operand.U64(math.MaxUint64*uint64(1-i/8)))
		}
	}
	window := build.GP64()
	build.LEAQ(pool["window"].Offset(64), window)
	build.SUBQ(f.maskBytes(), window)
	f.mask = f.load(operand.Mem{Base: window}, false)
	if f.wide() {
		mask := build.K()
		by(f.target, build.VPMOVD2M, build.VPMOVQ2M)(f.mask, mask)
		f.mask = mask
	}
}

func (f *frame) load(from operand.Mem, masked bool) reg.Register {
	return f.loadTo(f.fresh(), from, masked)
}

func (f *frame) loadTo(v reg.Register, from operand.Mem, masked bool) reg.Register {
	switch {
	case !masked:
		build.VMOVUPS(from, v)
	case f.wide():
		by(f.target, build.VMOVUPS_Z, build.VMOVUPD_Z)(from, f.mask, v)
	default:
		build.VMASKMOVPS(from, f.mask, v)
	}
	return v
}

func (f *frame) store(v reg.Register, to operand.Mem, masked bool) {
	switch {
	case !masked:
		build.VMOVUPS(v, to)
	case f.wide():
		by(f.target, build.VMOVUPS, build.VMOVUPD)(v, f.mask, to)
	default:
		build.VMASKMOVPS(v, f.mask, to)
	}
}
