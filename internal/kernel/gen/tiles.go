package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tiles writes the product's tiles that fit in the registers, in the order of kernel's tile kinds.
func (t target) tiles() {
	fmt.Fprintln(&tables, "tiles: [tileKinds][9][9]kernelFunc{")
	for kind, label := range []string{"Scalar", "Vector", "MaskedScalar", "MaskedVector"} {
		fmt.Fprintln(&tables, "{")
		for _, rows := range []int{1, 2, 3, 4, 5, 6, 8} {
			fmt.Fprintf(&tables, "%d: {", rows)
			for _, cols := range []int{1, 2, 3, 4, 8} {
				s := shape{rows: rows, cols: cols, vectors: kind&1 == 1, masked: kind&2 == 2}
				if rows*cols+min(rows, cols)+1 <= t.width/2 && (cols == 1 || !s.masked) && (cols < 8 || rows == 1) {
					fmt.Fprintf(&tables, "%d: %s, ", cols, t.writeTile(label, s))
				}
			}
			fmt.Fprintln(&tables, "},")
		}
		fmt.Fprintln(&tables, "},")
	}
	fmt.Fprintln(&tables, "},")
}

type shape struct {
	rows, cols      int
	vectors, masked bool // a's entries are vectors; only some lanes are in use
}

func (t target) writeTile(label string, s shape) string {
	f, name := t.begin(fmt.Sprintf("%s%dx%d", label, s.rows, s.cols),
		fmt.Sprintf("out[i][j] = Σₖ a[i][k]·b[k][j], plus or times c[i][j], for i < %d, j < %d.", s.rows, s.cols))
	if s.masked {
		f.loadMask()
	}
	sums := make(vec, s.rows*s.cols)
	for i := range sums {
		sums[i] = t.fresh()
	}
	f.nest(4, false, func(at []operand.Op) {
		// visit walks the tile's places in the output or in c.
		visit := func(of int, do func(sum reg.Register, place operand.Mem)) {
			row := newLadder(f.stride(tileCols, of), s.cols).from(at[of])
			for i, sum := range sums {
				if i > 0 && i%s.cols == 0 {
					row.move(f.stride(tileRows, of))
				}
				do(sum, row.rung(i%s.cols))
			}
		}
		// branch writes code for the two uses of c, as vectors and as scalars, that come after the given one.
		branch := func(label string, before uint8, do func(sum reg.Register, load func(to reg.Register) reg.Register)) {
			for i, kind := range []string{"Vector", "Scalar"} {
				build.CMPQ(f.useOfC(), operand.U8(before+1+uint8(i)))
				build.JNE(operand.LabelRef("no" + kind + label))
				visit(c, func(sum reg.Register, place operand.Mem) {
					do(sum, func(to reg.Register) reg.Register {
						if i == 0 {
							return f.loadTo(to, place, s.masked)
						}
						by(t, build.VBROADCASTSS, build.VBROADCASTSD)(place, to)
						return to
					})
				})
				build.JMP(operand.LabelRef("after" + label))
				build.Label("no" + kind + label)
			}
		}
		branch("Term", 0, func(sum reg.Register, load func(reg.Register) reg.Register) { load(sum) })
		for _, sum := range sums {
			build.VXORPS(sum, sum, sum)
		}
		build.Label("afterTerm")
		f.sum(s, sums, at)
		branch("Factor", 2, func(sum reg.Register, load func(reg.Register) reg.Register) {
			by(t, build.VMULPS, build.VMULPD)(load(t.fresh()), sum, sum)
		})
		build.Label("afterFactor")
		visit(out, func(sum reg.Register, place operand.Mem) { f.store(sum, place, s.masked) })
	})
	return name
}

// sum writes the loop over k. The tile's shorter side waits in registers while the longer streams past.
func (f *frame) sum(s shape, sums vec, at []operand.Op) {
	count := inRegister(f.length(tileSum))
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef("summed"))
	left := newLadder(f.stride(tileRows, a), s.rows).from(at[a])
	right := newLadder(f.stride(tileCols, b), s.cols).from(at[b])
	leftStep, rightStep := inRegister(f.stride(tileSum, a)), inRegister(f.stride(tileSum, b))
	build.Label("turn")
	lefts, rights := make(vec, s.rows), make(vec, s.cols)
	for n := range sums {
		i, j := n/s.cols, n%s.cols
		if s.rows < s.cols {
			i, j = n%s.rows, n/s.rows
		}
		if lefts[i] == nil && s.vectors {
			lefts[i] = f.load(left.rung(i), s.masked)
		} else if lefts[i] == nil {
			lefts[i] = f.broadcast(left.rung(i))[0]
		}
		if rights[j] == nil {
			rights[j] = f.load(right.rung(j), s.masked)
		}
		f.accumulate(vec{sums[i*s.cols+j]}, vec{lefts[i]}, vec{rights[j]})
	}
	left.move(leftStep)
	right.move(rightStep)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("turn"))
	build.Label("summed")
}
