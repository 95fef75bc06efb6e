package sparse

import (
	"math"
	"unsafe"

	"github.com/spf-project/spf/internal/kernel"
)

// An LDL is L·D·Lᵀ for the rows and columns of a symmetric matrix that are live.
// It does not pivot, which is safe for a definite or quasi-definite matrix.
type LDL struct {
	*Analysis
	heads    []head    // the columns before the tail that have entries
	entries  []entry   // those of live rows that are not zero
	inverses []float64 // by node: D⁻¹ before the tail, and otherwise 1
	dense    DenseLDL
	inTail   []int32 // its live nodes

	// While factoring. What the rows and columns that are not live hold means nothing.
	values  []float64 // by entry of the analysis: the matrix, which becomes L·D
	panel   panel
	packed  []float64
	located []int32
}

type head struct{ node, length uint32 }

type entry struct {
	value float64
	node  int
}

// A panel is the live columns so far of one.
type panel struct {
	starts            []int // of their entries in the row at hand
	inverses, weights []float64
}

// NewLDL returns an empty factor.
func (a *Analysis) NewLDL() *LDL {
	n, longest, beforeTail := len(a.columns), 0, 0
	for k, c := range a.columns {
		if longest = max(longest, int(c.end-c.start)); k < a.tail {
			beforeTail += int(c.end - c.start - 1)
		}
	}
	return &LDL{
		Analysis: a, entries: make([]entry, 0, beforeTail), inverses: kernel.Aligned[float64](n),
		values: make([]float64, len(a.rows)), packed: kernel.Aligned[float64](longest), located: make([]int32, longest),
	}
}

// unchecked is an array in the innermost loops, whose indices the analysis has made.
type unchecked[T any] struct{ first *T }

func open[T any](v []T) unchecked[T] { return unchecked[T]{unsafe.SliceData(v)} }

func (u unchecked[T]) at(i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(u.first), i*int(unsafe.Sizeof(*u.first))))
}

// Factor factors the matrix that has the given numbers, and the shift added to its
// diagonal. It returns the count of negative eigenvalues, or −1 if a pivot is zero or not finite.
func (f *LDL) Factor(numbers, shift []float64, live []bool) (negatives int) {
	f.assemble(numbers, shift, live)
	f.heads, f.entries = f.heads[:0], f.entries[:0]
	sound := true
	for k := range f.columns[:f.tail] {
		c := &f.columns[k]
		if c.inPanel {
			f.gather(c, live[c.node])
		}
		if live[c.node] {
			inverse := 1 / f.values[c.start]
			f.inverses[c.node], negatives, sound = inverse, negatives+int(math.Float64bits(inverse)>>63), sound && inverse != 0
			if c.inPanel {
				f.panel.starts, f.panel.inverses = append(f.panel.starts, int(c.start)+1), append(f.panel.inverses, inverse)
			}
			if c.end > c.start+1 {
				f.eliminate(c, inverse, live)
			}
		}
		if c.inPanel && c.last {
			f.scatter(f.rows[c.start+1:c.end], live)
		}
	}
	if inTail := f.factorTail(live); sound && inTail >= 0 && kernel.Finite(f.inverses) {
		return negatives + inTail
	}
	return -1
}

func (f *LDL) assemble(numbers, shift []float64, live []bool) {
	clear(f.values)
	values, inverses, columns, all := open(f.values), f.inverses, f.columns, f.given
	for k := range columns {
		c := &columns[k]
		if inverses[c.node] = 1; live[c.node] {
			for _, g := range all[c.givenFrom:c.givenTo] {
				*values.at(int(g.entry)) = numbers[g.at]
			}
			*values.at(int(c.start)) += shift[c.node]
		}
	}
}

// eliminate keeps a column for Solve and, outside a panel, takes its term from the later ones.
func (f *LDL) eliminate(c *column, inverse float64, live []bool) {
	own, nodes, kept, count := f.values[c.start+1:c.end], open(f.rows[c.start+1:]), open(f.entries[len(f.entries):cap(f.entries)]), 0
	for p, v := range own {
		if node := int(*nodes.at(p)); v != 0 && *open(live).at(node) {
			*kept.at(count) = entry{v * inverse, node}
			count++
		}
	}
	if count == 0 {
		return
	}
	f.heads, f.entries = append(f.heads, head{uint32(c.node), uint32(count)}), f.entries[:len(f.entries)+count]
	if !c.inPanel {
		update(open(f.values), own, open(f.targets[c.targets:]), inverse)
	}
}

// update subtracts the lower triangle of own·inverse·ownᵀ from the targets, two rows at a time.
func update(values unchecked[float64], own []float64, targets unchecked[int32], inverse float64) {
	p, t, u := 0, 0, open(own)
	if len(own)&1 == 1 {
		*values.at(int(*targets.at(0))) -= own[0] * inverse * own[0]
		p, t = 1, 1
	}
	for ; p < len(own); p, t = p+2, t+2*p+3 {
		upper, lower := unchecked[int32]{targets.at(t)}, unchecked[int32]{targets.at(t + p + 1)}
		a, b := *u.at(p)*inverse, *u.at(p + 1)*inverse
		for q := 0; q <= p; q++ {
			v := *u.at(q)
			*values.at(int(*upper.at(q))) -= a * v
			*values.at(int(*lower.at(q))) -= b * v
		}
		*values.at(int(*lower.at(p + 1))) -= b * *u.at(p + 1)
	}
}

// subtractRow takes from y the panel's terms for the row at hand, and goes on to the next.
func (f *LDL) subtractRow(y []float64) {
	p := &f.panel
	if len(y) > 0 {
		p.weights = kernel.Resize(p.weights, len(p.starts))
		for k, start := range p.starts {
			p.weights[k] = -f.values[start] * p.inverses[k]
		}
		kernel.Combine(y, p.weights, f.values, p.starts)
	}
	for k := range p.starts {
		p.starts[k]++
	}
}

// gather takes from a column of a panel the terms of those before it.
func (f *LDL) gather(c *column, live bool) {
	if live {
		f.subtractRow(f.values[c.start:c.end])
	} else {
		f.subtractRow(nil)
	}
}

// scatter takes the panel's terms from the columns of the nodes below it.
func (f *LDL) scatter(nodes []int32, live []bool) {
	var base *column // the column in which the nodes were last located
	for p, node := range nodes {
		if !live[node] || len(f.panel.starts) == 0 {
			f.subtractRow(nil)
			continue
		}
		c, entries := &f.columns[f.place[node]], f.located[p:len(nodes)]
		if base == nil || base.end-entries[0] != c.end-c.start { // else c has the last rows of base
			f.locate(entries, nodes[p:])
			base = c
		}
		if int(entries[len(entries)-1]-entries[0]) == len(entries)-1 {
			f.subtractRow(f.values[c.start:][:len(entries)])
			continue
		}
		terms, values, moved := f.packed[:len(entries)], open(f.values), int(c.start-entries[0])
		clear(terms)
		f.subtractRow(terms)
		for q, at := range entries {
			*values.at(int(at) + moved) += terms[q]
		}
	}
	f.panel.starts, f.panel.inverses = f.panel.starts[:0], f.panel.inverses[:0]
}

func (f *LDL) factorTail(live []bool) (negatives int) {
	tail, places := f.columns[f.tail:], f.located[:0]
	f.inTail = f.inTail[:0]
	for k, c := range tail {
		if live[c.node] {
			f.inTail, places = append(f.inTail, c.node), append(places, int32(k))
		}
	}
	if f.dense.n = 0; len(places) == 0 {
		return 0
	}
	f.dense.Resize(len(places))
	for j, k := range places {
		column, from := f.dense.column(j), f.values[tail[k].start:tail[k].end]
		if len(column) == len(from) {
			copy(column, from)
			continue
		}
		for p, i := range places[j:] {
			column[p] = from[i-k]
		}
	}
	f.dense.factor()
	return f.dense.Negatives()
}

// Solve overwrites the live elements of v with the inverse times them.
func (f *LDL) Solve(v []float64) {
	v = v[:len(f.columns)]
	forward(open(v), f.heads, open(f.entries))
	if len(f.inTail) > 0 {
		for p, node := range f.inTail {
			f.packed[p] = v[node]
		}
		f.dense.Solve(f.packed)
		for p, node := range f.inTail {
			v[node] = f.packed[p]
		}
	}
	f.scale.Run(&v[0], &v[0], &f.inverses[0], nil)
	backward(open(v), f.heads, open(f.entries), len(f.entries))
}

func forward(v unchecked[float64], heads []head, entries unchecked[entry]) {
	p := 0
	for _, h := range heads {
		known, end := *v.at(int(h.node)), p+int(h.length)
		if h.length&1 == 1 {
			e := entries.at(p)
			*v.at(e.node) -= known * e.value
			p++
		}
		for ; p < end; p += 2 {
			e := (*[2]entry)(unsafe.Pointer(entries.at(p)))
			*v.at(e[0].node) -= known * e[0].value
			*v.at(e[1].node) -= known * e[1].value
		}
	}
}

// backward takes last the nearest rows, which were solved last.
func backward(v unchecked[float64], heads []head, entries unchecked[entry], p int) {
	for k := len(heads) - 1; k >= 0; k-- {
		h := heads[k]
		sum, start := *v.at(int(h.node)), p-int(h.length)
		if h.length&1 == 1 {
			p--
			e := entries.at(p)
			sum -= e.value * *v.at(e.node)
		}
		for ; p > start; p -= 2 {
			e := (*[2]entry)(unsafe.Pointer(entries.at(p - 2)))
			sum -= e[1].value**v.at(e[1].node) + e[0].value**v.at(e[0].node)
		}
		*v.at(int(h.node)) = sum
	}
}
