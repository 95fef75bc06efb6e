package main

import "fmt"

// tiles writes the product's tiles that fit in the registers, in the order of kernel's tile kinds.
func (t target) tiles() {
	t.tablef("tiles: [tileKinds][9][9]kernelFunc{\n")
	for kind, label := range []string{"Scalar", "Vector", "MaskedScalar", "MaskedVector", "ScalarTotal", "VectorTotal"} {
		t.tablef("{\n")
		for _, rows := range []int{1, 2, 3, 4, 5, 6, 8} {
			t.tablef("%d: {", rows)
			for _, cols := range []int{1, 2, 3, 4, 8} {
				s := shape{rows: rows, cols: cols, vectors: kind&1 == 1, masked: kind&2 == 2, total: kind&4 == 4}
				if rows*cols+min(rows, cols)+1 <= t.m.registers() && s.wanted() {
					name := fmt.Sprintf("%s%s%dx%d", t.prefix, label, rows, cols)
					t.kernel(name, func() { t.begin().tile(s) })
					t.tablef("%d: %s, ", cols, name)
				}
			}
			t.tablef("},\n")
		}
		t.tablef("},\n")
	}
	t.tablef("},\n")
}

type shape struct {
	rows, cols      int
	vectors, masked bool // a's entries are vectors; only some lanes are in use
	total           bool // the lanes are summed too, so out and c have scalars
}

// wanted leaves out the shapes that would seldom run.
func (s shape) wanted() bool {
	switch {
	case s.total:
		return (s.cols == 1 || s.cols == 4) && (s.rows == 1 || s.vectors && s.rows <= 5)
	case s.masked:
		return s.cols == 1
	}
	return s.cols < 8 || s.rows == 1
}

// tile writes out[i][j] = Σₖ a[i][k]·b[k][j], plus or times c[i][j].
func (f frame) tile(s shape) {
	var lanes mask
	if s.masked {
		lanes = f.m.newMask(f.maskBytes())
	}
	sums := make(vec, s.rows*s.cols)
	for i := range sums {
		sums[i] = f.m.vector()
	}
	f.nest("tile", 4, false, func(at []word) {
		// visit walks the tile's places in the output or in c.
		visit := func(of int, do func(sum *register, place address)) {
			row, down := f.newLadder(f.stride(tileCols, of), s.cols).from(at[of]), word(nil)
			if s.rows > 1 {
				down = f.inRegister(f.stride(tileRows, of))
			}
			for i, sum := range sums {
				if i > 0 && i%s.cols == 0 {
					row.move(down)
				}
				do(sum, row.rung(i%s.cols))
			}
		}
		if s.total {
			for _, sum := range sums {
				f.m.zero(sum)
			}
			f.m.jumpIf(f.useOfC(), "EQ", immediate(0), "start")
			visit(c, f.m.loadFirst)
			f.label("start")
			f.sum(s, sums, at, nil)
			visit(out, func(sum *register, place address) { f.m.storeTotal(sum, place, f.size) })
			return
		}
		// branch writes code for the two uses of c, as vectors and as scalars, that come after the given one.
		branch := func(before int, labels [3]string, do func(sum *register, load func(to *register) *register)) {
			for i, otherwise := range labels[:2] {
				f.m.jumpIf(f.useOfC(), "NE", immediate(before+1+i), otherwise)
				visit(c, func(sum *register, place address) {
					do(sum, func(to *register) *register {
						if i == 0 {
							f.m.load(to, place, lanes)
						} else {
							f.m.broadcast(to, place)
						}
						return to
					})
				})
				if otherwise != labels[2] {
					f.m.jump(labels[2])
				}
				f.label(otherwise)
			}
		}
		branch(0, [3]string{"term", "zero", "start"}, func(sum *register, load func(*register) *register) { load(sum) })
		for _, sum := range sums {
			f.m.zero(sum)
		}
		f.label("start")
		f.sum(s, sums, at, lanes)
		branch(2, [3]string{"factor", "store", "store"}, func(sum *register, load func(*register) *register) {
			f.m.apply("MUL", sum, sum, load(f.m.vector()))
		})
		visit(out, func(sum *register, place address) { f.m.store(sum, place, lanes) })
	})
}

// sum writes the loop over k. The tile's shorter side waits in registers while the longer streams past.
func (f frame) sum(s shape, sums vec, at []word, lanes mask) {
	count := f.inRegister(f.length(tileSum))
	f.m.jumpIf(count, "EQ", immediate(0), "summed")
	left := f.newLadder(f.stride(tileRows, a), s.rows).from(at[a])
	right := f.newLadder(f.stride(tileCols, b), s.cols).from(at[b])
	leftStep, rightStep := f.inRegister(f.stride(tileSum, a)), f.inRegister(f.stride(tileSum, b))
	f.label("turn")
	var bytes *register // that are left of a total's row
	if s.total {
		bytes = f.inRegister(f.maskBytes())
		f.label("vector")
	}
	lefts, rights := make(vec, s.rows), make(vec, s.cols)
	for n := range sums {
		i, j := n/s.cols, n%s.cols
		if s.rows < s.cols {
			i, j = n%s.rows, n/s.rows
		}
		if lefts[i] == nil && s.vectors {
			lefts[i] = f.load(left.rung(i), lanes)
		} else if lefts[i] == nil {
			lefts[i] = f.m.loadFactor(left.rung(i))
		}
		if rights[j] == nil {
			rights[j] = f.load(right.rung(j), lanes)
		}
		if sum := sums[i*s.cols+j]; s.vectors {
			f.m.multiplyAdd(sum, lefts[i], rights[j], sum, false)
		} else {
			f.m.addScaled(sum, lefts[i], rights[j])
		}
	}
	if s.total {
		if right.move(immediate(f.width)); s.vectors {
			left.move(immediate(f.width))
		}
		f.m.decrease(bytes, immediate(f.width))
		f.m.jumpIf(bytes, "GT", immediate(0), "vector")
	}
	left.move(leftStep)
	right.move(rightStep)
	f.m.countDown(count, "turn")
	f.label("summed")
}
