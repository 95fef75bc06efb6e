package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is an instruction set and a precision.
type target struct {
	name        string
	width, size int // bytes in a vector, and in an element
}

type (
	vec         = reg.Register
	instruction = func(...operand.Op)
)

func (t target) prefix() string { return fmt.Sprintf("%sF%d", t.name, 8*t.size) }
func (t target) wide() bool     { return t.width == 64 }

// by picks a thing by precision.
func by[T any](t target, single, double T) T {
	if t.size == 4 {
		return single
	}
	return double
}

func (t target) fresh() vec {
	if t.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// apply writes an instruction to a new register. Sources are in the order of the formula.
func (t target) apply(single, double instruction, sources ...operand.Op) vec {
	result := t.fresh()
	operands := []operand.Op{result}
	for _, source := range sources {
		operands = append([]operand.Op{source}, operands...)
	}
	by(t, single, double)(operands...)
	return result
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

// accumulate adds x·y to sum in place, and returns sum.
func (t target) accumulate(sum, x, y vec) vec {
	by(t, build.VFMADD231PS, build.VFMADD231PD)(x, y, sum)
	return sum
}

func (t target) broadcast(from operand.Mem) vec {
	return t.apply(build.VBROADCASTSS, build.VBROADCASTSD, from)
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
	if t.wide() {
		mask, result := build.K(), t.fresh()
		compare(operand.U8(predicate), y, x, mask)
		by(t, build.VBLENDMPS, build.VBLENDMPD)(yes, no, mask, result)
		return result
	}
	mask := t.fresh()
	compare(operand.U8(predicate), y, x, mask)
	by(t, build.VBLENDVPS, build.VBLENDVPD)(mask, yes, no, mask)
	return mask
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

func (f *frame) load(from operand.Mem, masked bool) vec { return f.loadTo(f.fresh(), from, masked) }

func (f *frame) loadTo(v vec, from operand.Mem, masked bool) vec {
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

func (f *frame) store(v vec, to operand.Mem, masked bool) {
	switch {
	case !masked:
		build.VMOVUPS(v, to)
	case f.wide():
		by(f.target, build.VMOVUPS, build.VMOVUPD)(v, f.mask, to)
	default:
		build.VMASKMOVPS(v, f.mask, to)
	}
}
