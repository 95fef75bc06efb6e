package main

// sparse writes the kernels of kernel.sparseSet. They never fuse, so that they round as the scalar loops do.
func (t target) sparse() {
	t.tablef("sparseSet: sparseSet{\n")
	for _, name := range []string{"columns", "diagonals", "gathers"} {
		t.direct(name, "out, in, code, values pointer, count int", "", func(d direct) { d.bands(name) })
	}
	t.direct("lanes", "out, in pointer, bytes int, start, index, values pointer, rows int", "", direct.lanes)
	t.tablef("},\n")
}

// bands runs the code of a kernel.bandList.
func (d direct) bands(kind string) {
	out, in, code, values, count := d.argument("out"), d.argument("in"), d.argument("code"), d.argument("values"), d.argument("count")
	element := func(base *register, word int) address {
		return address{base: base, index: d.m.loadIndex(at(code, 4*word)), scale: d.size}
	}
	zero := d.zeros(1)
	d.label("band")
	sum, to, steps := d.zeros(1), element(out, 0), d.m.loadIndex(at(code, 4))
	d.label("step")
	var x vec
	factors, words := vec{d.load(element(values, 2), nil)}, 2
	switch kind {
	case "columns":
		x = d.broadcast(element(in, 3))
	case "diagonals":
		x = vec{d.load(element(in, 3), nil)}
	default:
		x, words = vec{d.m.gather(in, at(code, 4*3), d.size)}, 1+d.width/d.size
	}
	d.m.apply("ADD", sum[0], sum[0], d.whereEqual(factors, zero, zero, d.mul(factors, x))[0])
	d.m.increase(code, immediate(4*words))
	d.m.countDown(steps, "step")
	d.m.store(sum[0], to, nil)
	d.m.increase(code, immediate(8))
	d.m.countDown(count, "band")
}

// lanes multiplies compressed rows by a block, whose rows are so many bytes long.
func (d direct) lanes() {
	out, in, stride := d.argument("out"), d.argument("in"), d.argument("bytes")
	d.pieces(4, d.argument("bytes"), []*register{out, in}, func(name string, n int, lanes func(i int) mask) {
		to, rows := d.inRegister(out), d.argument("rows")
		start, index, values := d.argument("start"), d.argument("index"), d.argument("values")
		d.label(name + "Row")
		sums, count := d.zeros(n), d.m.loadIndex(at(start, 4))
		d.m.decrease(count, d.m.loadIndex(at(start, 0)))
		d.m.jumpIf(count, "EQ", immediate(0), name+"Store")
		d.label(name + "Entry")
		value, from := d.broadcast(at(values, 0)), d.m.loadIndex(at(index, 0))
		d.m.multiply(from, stride)
		d.m.increase(from, in)
		for i, sum := range sums {
			d.m.apply("ADD", sum, sum, d.mul(value, vec{d.load(at(from, i*d.width), lanes(i))})[0])
		}
		d.m.increase(index, immediate(4))
		d.m.increase(values, immediate(d.size))
		d.m.countDown(count, name+"Entry")
		d.label(name + "Store")
		for i, sum := range sums {
			d.m.store(sum, at(to, i*d.width), lanes(i))
		}
		d.m.increase(to, stride)
		d.m.increase(start, immediate(4))
		d.m.countDown(rows, name+"Row")
	})
}
