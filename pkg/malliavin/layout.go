package malliavin

import "github.com/spf-project/spf/internal/kernel"

// A Layout gives the sizes of one step's derivatives, in a block, [element][lag][noise][lane],
// and in a stream's rows, which hold [lag][element][noise] for each lane, a stride apart.
type Layout struct{ Elements, Noises, Entries, Lanes, Stride int }

func (l Layout) rowSize() int { return l.Entries * l.Elements * l.Noises }

// A Mover copies between blocks and rows, and remembers how. It serves one goroutine.
type Mover struct {
	routines map[move]kernel.Routine[float64]
}

type move struct {
	Layout
	toRows bool
}

// FromRows copies from rows to a block.
func (m *Mover) FromRows(l Layout, block, rows []float64) { m.copy(move{l, false}, rows, block) }

func (m *Mover) copy(key move, rows, block []float64) {
	const mostRoutines = 4096
	size := key.rowSize()
	if size == 0 {
		return
	}
	_, _ = rows[(key.Lanes-1)*key.Stride+size-1], block[key.Lanes*size-1]
	if m.routines == nil || len(m.routines) > mostRoutines {
		m.routines = map[move]kernel.Routine[float64]{}
	}
	routine := m.routines[key]
	if routine == nil {
		routine = key.plan()
		m.routines[key] = routine
	}
	if key.toRows {
		routine.Run(&rows[0], &block[0], nil, nil)
	} else {
		routine.Run(&block[0], &rows[0], nil, nil)
	}
}

func (m move) plan() kernel.Routine[float64] {
	axis := func(n, inRows, inBlock int) kernel.Axis {
		if m.toRows {
			return kernel.Axis{N: n, Stride: [kernel.Operands]int{inRows, inBlock}}
		}
		return kernel.Axis{N: n, Stride: [kernel.Operands]int{inBlock, inRows}}
	}
	entry := m.Noises * m.Lanes
	lane, lag := axis(m.Lanes, m.Stride, 1), axis(m.Entries, m.Elements*m.Noises, entry)
	element, noise := axis(m.Elements, m.Noises, m.Entries*entry), axis(m.Noises, 1, m.Lanes)
	if m.toRows {
		return kernel.Map[float64](kernel.Copy, []kernel.Axis{lane, lag, element, noise})
	}
	return kernel.Map[float64](kernel.Copy, []kernel.Axis{lag, element, noise, lane})
}
