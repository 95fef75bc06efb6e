package malliavin

import "github.com/spf-project/spf/pkg/kernel"

// A Layout moves one step's derivatives between a block, [element][lag][noise][lane],
// and a stream's rows, which hold [lag][element][noise] for each lane, a stride apart.
type Layout struct{ Elements, Noises, Entries, Lanes int }

func (l Layout) rowSize() int { return l.Entries * l.Elements * l.Noises }

// ToRows copies from a block to rows.
func (l Layout) ToRows(rows []float64, stride int, block []float64) {
	lane, lag, element, noise := l.axes(stride, kernel.Out, kernel.A)
	l.copy(rows, block, rows, block, stride, []kernel.Axis{lag, lane, element, noise})
}

// FromRows copies from rows to a block.
func (l Layout) FromRows(block, rows []float64, stride int) {
	lane, lag, element, noise := l.axes(stride, kernel.A, kernel.Out)
	l.copy(block, rows, rows, block, stride, []kernel.Axis{lag, element, noise, lane})
}

// axes gives the loops, with the rows and the block as the named operands.
func (l Layout) axes(stride, rows, block int) (lane, lag, element, noise kernel.Axis) {
	axis := func(n, inRows, inBlock int) (a kernel.Axis) {
		a.N, a.Stride[rows], a.Stride[block] = n, inRows, inBlock
		return a
	}
	entry := l.Noises * l.Lanes
	return axis(l.Lanes, stride, 1), axis(l.Entries, l.Elements*l.Noises, entry),
		axis(l.Elements, l.Noises, l.Entries*entry), axis(l.Noises, 1, l.Lanes)
}

func (l Layout) copy(to, from, rows, block []float64, stride int, axes []kernel.Axis) {
	if size := l.rowSize(); size > 0 {
		_, _ = rows[(l.Lanes-1)*stride+size-1], block[l.Lanes*size-1]
		kernel.Map[float64](kernel.Copy, axes).Run(&to[0], &from[0], nil, nil)
	}
}
