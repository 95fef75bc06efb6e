package graph

import (
	"math"
	"slices"
	"unsafe"

	"github.com/spf-project/spf/internal/kernel"
)

// A contraction is a product as a loop nest: out = c + Σ a·b.
type contraction struct {
	kept, summed []kernel.Axis
	at           [kernel.Operands]place
}

// A sum of at least longSum elements keeps so many partial sums, as one chain of
// additions would leave the vectors idle on one path. It does so in a block too, to give the same bits.
const longSum, partialSums = 128, 16

// emitProduct runs a product node, given the views of out, a, b and perhaps c.
func (p *planner[T]) emitProduct(n node, operands []view) {
	whole := n.args[0].Shape().without(elements).join(n.args[1].Shape().without(elements))
	if n.form == (form{}) {
		whole = n.args[0].Shape().join(n.args[1].Shape())
	}
	if n.over != [3]bool{elements: true} || whole.Len < longSum {
		p.emitContraction(n, p.contractionOf(n, whole, operands), operands)
		return
	}
	a, b, rounds := operands[kernel.A], operands[kernel.B], whole.Len/partialSums
	parts := node{shape: whole.with(elements, Extent{Fixed: partialSums})}
	sums := p.allocate(parts.shape)
	defer p.release(sums)
	first := []view{sums, a, b}
	c := p.contractionOf(parts, parts.shape, first)
	c.summed = append(c.summed, kernel.Axis{N: rounds, Stride: [kernel.Operands]int{0, partialSums * a.stride[elements], partialSums * b.stride[elements]}})
	p.emitContraction(parts, c, first)

	rest, from := whole.with(elements, Extent{Fixed: whole.Len % partialSums}), Extent{Fixed: rounds * partialSums}
	p.emitMap(kernel.MulAdd, rest, []view{sums, p.part(a, elements, from, rest), p.part(b, elements, from, rest), sums})

	operands = slices.Clone(operands)
	operands[kernel.A], operands[kernel.B] = view{place: p.constant([]T{1})}, sums
	p.emitContraction(n, p.contractionOf(n, parts.shape, operands), operands)
}

// emitContraction chooses the axis that the SIMD lanes take, and lays out again any
// operand that is not contiguous along it. In a block that axis is the paths;
// for one path it is the elements or the directions. A sum over the paths takes
// one of those too, unless adding up the lanes of each result costs less than that layout.
func (p *planner[T]) emitContraction(n node, c contraction, operands []view) {
	out := operands[kernel.Out]
	empty := func(a kernel.Axis) bool { return a.N == 0 }
	if slices.ContainsFunc(c.kept, empty) {
		return
	}
	if slices.ContainsFunc(c.summed, empty) {
		if n.role == kernel.Term {
			p.copy(out, operands[kernel.C], n.shape)
		} else {
			p.copy(out, view{place: p.constant(make([]T, 1))}, n.shape)
		}
		return
	}
	if len(c.kept) == 0 {
		c.kept = []kernel.Axis{{N: 1, Stride: [kernel.Operands]int{1, 0, 1}}}
	}
	best, lowest := 0, math.Inf(1)
	for i := range c.kept {
		if cost := p.cycles(c, i); cost <= lowest {
			best, lowest = i, cost
		}
	}
	axes := slices.Concat(c.kept[:best], c.kept[best+1:], c.summed, c.kept[best:best+1])
	if n.over[paths] && p.lanes%p.width() == 0 && p.totalCycles(c) < lowest {
		axes = append(c.kept, kernel.Merge(c.summed)...)
	}
	vector := axes[len(axes)-1]
	var temporary []view
	var unpack kernel.Routine[T]
	for operand := range c.at {
		if !scattered(vector, operand) {
			continue
		}
		moves, floats := p.repack(axes, operand)
		switch {
		case operand == kernel.Out:
			temporary = append(temporary, p.reserve(floats))
			c.at[operand], unpack = temporary[0].place, p.mapRoutine(kernel.Copy, reversed(moves))
		case p.isConstant(c.at[operand]):
			c.at[operand] = p.packConstant(c.at[operand], moves, floats)
		default:
			space := p.reserve(floats)
			p.emit(p.mapRoutine(kernel.Copy, moves), space.place, c.at[operand])
			temporary, c.at[operand] = append(temporary, space), space.place
		}
	}
	p.emit(p.routine(nest{product: true, role: n.role}, axes, func() kernel.Routine[T] {
		return kernel.Product[T](axes[:len(axes)-1], axes[len(axes)-1], n.role)
	}), c.at[:]...)
	p.emit(unpack, out.place, c.at[kernel.Out])
	for _, space := range temporary {
		p.release(space)
	}
}

// contractionOf lists the loops of a product node, whose factors broadcast to the whole shape.
func (p *planner[T]) contractionOf(n node, whole Shape, operands []view) (c contraction) {
	c.kept, c.summed = make([]kernel.Axis, 0, 4), make([]kernel.Axis, 0, 3)
	// add takes a loop along an axis, in which each operand moves by so many places.
	add := func(length int, along axis, summed bool, by ...int) {
		loop := kernel.Axis{N: length}
		for i, operand := range operands {
			loop.Stride[i], c.at[i] = by[i]*operand.stride[along], operand.place
		}
		if summed {
			c.summed = append(c.summed, loop)
		} else {
			c.kept = append(c.kept, loop)
		}
	}
	along := []axis{elements, directions, paths}
	if f := n.form; f != (form{}) {
		aRow, aInner, bInner, bCol := f.inner, 1, f.cols, 1
		if f.leftT {
			aRow, aInner = 1, f.rows
		}
		if f.rightT {
			bInner, bCol = 1, f.inner
		}
		add(f.rows, elements, false, f.cols, aRow, 0, f.cols)
		add(f.cols, elements, false, 1, 0, bCol, 1)
		add(f.inner, elements, true, 0, aInner, bInner, 0)
		along = along[1:]
	}
	lengths := whole.lengths(p.lanes, p.open)
	for _, axis := range along {
		add(lengths[axis], axis, n.over[axis], 1, 1, 1, 1)
	}
	c.kept = kernel.Merge(c.kept)
	c.summed = slices.DeleteFunc(c.summed, func(a kernel.Axis) bool { return a.N == 1 })
	return c
}

// scattered reports whether the operand must be laid out again for the lanes to take the axis.
func scattered(vector kernel.Axis, operand int) bool {
	stride := vector.Stride
	return stride[operand] > 1 || operand == kernel.B && stride[kernel.A] == 0 && stride[kernel.B] == 0
}

// cycles estimates the time of the product with the lanes along kept[i].
func (p *planner[T]) cycles(c contraction, i int) float64 {
	vector, axes := c.kept[i], append(append(make([]kernel.Axis, 0, 5), c.kept...), c.summed...)
	cost := 0.5 * turns(axes) * float64(roundUp(vector.N, p.width())/p.width()) / float64(vector.N)
	for operand := range c.at {
		if !scattered(vector, operand) || p.isConstant(c.at[operand]) {
			continue
		}
		moving := 1.5 // cycles to move a float alone; a transpose kernel needs a square
		if side := p.width() / 2; vector.N >= side && slices.ContainsFunc(kernel.Merge(axes), func(a kernel.Axis) bool {
			return a.Stride[operand] == 1 && a.N >= side
		}) {
			moving = 0.2
		}
		for _, axis := range axes {
			if axis.Stride[operand] != 0 {
				moving *= float64(axis.N)
			}
		}
		cost += moving
	}
	return cost
}

// totalCycles estimates the time of a sum over the paths, its last axis, with the lanes along them.
func (p *planner[T]) totalCycles(c contraction) float64 {
	const perResult = 3
	if along := c.summed[len(c.summed)-1].Stride; max(along[kernel.A], along[kernel.B]) != 1 {
		return math.Inf(1)
	}
	return turns(c.kept) * (perResult + 0.5*turns(c.summed)/float64(p.width()))
}

func turns(axes []kernel.Axis) float64 {
	n := 1.0
	for _, axis := range axes {
		n *= float64(axis.N)
	}
	return n
}

// repack gives the operand new strides, dense in the order of the axes and with
// rows on cache lines. It returns the loops of the copy, and the floats needed.
func (p *planner[T]) repack(axes []kernel.Axis, operand int) (moves []kernel.Axis, floats int) {
	floats = 1
	for i := len(axes) - 1; i >= 0; i-- {
		axis, innermost := &axes[i], i == len(axes)-1
		if axis.Stride[operand] == 0 && !innermost {
			continue
		}
		moves = slices.Insert(moves, 0, kernel.Axis{N: axis.N, Stride: [kernel.Operands]int{floats, axis.Stride[operand]}})
		axis.Stride[operand] = floats
		if floats *= axis.N; innermost && axis.N > p.width()/2 {
			floats = roundUp(floats, p.width())
		}
	}
	return moves, floats
}

// reversed returns the loops of the copy the other way, in the order of its output.
func reversed(moves []kernel.Axis) []kernel.Axis {
	for i := range moves {
		stride := &moves[i].Stride
		stride[kernel.Out], stride[kernel.A] = stride[kernel.A], stride[kernel.Out]
	}
	slices.SortStableFunc(moves, func(x, y kernel.Axis) int { return y.Stride[kernel.Out] - x.Stride[kernel.Out] })
	return moves
}

func (p *planner[T]) isConstant(at place) bool { return p.bases[at.slot] != nil }

// packConstant makes the copy now, once for all of the program's plans.
func (p *planner[T]) packConstant(from place, moves []kernel.Axis, floats int) place {
	source := (*T)(unsafe.Add(p.bases[from.slot], from.offset*kernel.SizeOf[T]()))
	key := nest{source: unsafe.Pointer(source)}
	copy(key.axes[:], moves)
	if p.program.packed[key] == nil {
		packed := kernel.Aligned[T](floats)
		kernel.Map[T](kernel.Copy, moves).Run(&packed[0], source, nil, nil)
		p.program.packed[key] = packed
	}
	return p.constant(p.program.packed[key])
}
