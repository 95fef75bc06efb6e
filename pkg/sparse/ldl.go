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
		Analysis: a, entries: make([]entry, 0, beforeTail+1), inverses: kernel.Aligned[float64](n),
		values: make([]float64, len(a.rows)), packed: kernel.Aligned[float64](longest), located: make([]int32, longest),
	}
}

// unchecked is an array in the innermost loops, whose indices the analysis has made.
type unchecked[T any] struct{ first *T }

func open[T any](v []T) unchecked[T] { return unchecked[T]{unsafe.SliceData(v)} }

func (u unchecked[T]) at(i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(u.first), i*int(unsafe.Sizeof(*u.first))))
}

func (u unchecked[T]) from(i int) unchecked[T] { return unchecked[T]{u.at(i)} }

// Factor factors the matrix that has the given numbers, and the shift added to its
// diagonal. It returns the count of negative eigenvalues, or −1 if a pivot is zero or not finite.
func (f *LDL) Factor(numbers, shift []float64, live []bool) (negatives int) {
	f.assemble(numbers, live)
	from := 0
	for _, p := range f.panels {
		f.eliminate(f.columns[from:p.from], shift, live)
		f.eliminatePanel(f.columns[p.from:p.to], shift, live)
		from = p.to
	}
	f.eliminate(f.columns[from:f.tail], shift, live)
	f.keep(live)
	inTail, beforeTail := f.factorTail(shift, live), countNegatives(f.inverses)
	if inTail < 0 || beforeTail < 0 {
		return -1
	}
	return inTail + beforeTail
}

func (f *LDL) assemble(numbers []float64, live []bool) {
	clear(f.values)
	place(open(f.values), f.given, numbers[:f.numbers])
	for _, c := range f.long {
		if live[c.node] {
			place(open(f.values), c.given, numbers)
		}
	}
}

//go:noinline
func place(values unchecked[float64], all []given, numbers []float64) {
	for _, g := range all {
		*values.at(int(g.entry)) = *open(numbers).at(int(g.at))
	}
}

// eliminate takes the terms of some columns from the later ones.
func (f *LDL) eliminate(columns []column, shift []float64, live []bool) {
	for k := range columns {
		c := &columns[k]
		if !live[c.node] {
			f.inverses[c.node] = 1
			continue
		}
		values := open(f.values)
		inverse := 1 / (*values.at(int(c.start)) + shift[c.node])
		if f.inverses[c.node] = inverse; c.end > c.start+1 {
			update(values, values.from(int(c.start)+1), int(c.end-c.start)-1, open(f.targets).from(int(c.targets)), inverse)
		}
	}
}

// keep lists L's entries for Solve.
func (f *LDL) keep(live []bool) {
	heads, count := f.heads[:0], 0
	for k := range f.columns[f.bare:f.tail] {
		if c := &f.columns[f.bare+k]; live[c.node] && c.end > c.start+1 {
			from := int(c.start) + 1
			kept := sift(open(f.entries).from(count), open(f.values).from(from), open(f.rows).from(from), int(c.end)-from, open(live), f.inverses[c.node])
			if kept > 0 {
				heads, count = append(heads, head{uint32(c.node), uint32(kept)}), count+kept
			}
		}
	}
	f.heads, f.entries = heads, f.entries[:count]
}

// sift scales the n values, and keeps those of live nodes that are not zero.
//
//go:noinline
func sift(kept unchecked[entry], values unchecked[float64], nodes unchecked[int32], n int, live unchecked[bool], scale float64) (count int) {
	for p := range n {
		v, node := *values.at(p), int(*nodes.at(p))
		if math.Float64bits(v) != 0 && *live.at(node) {
			*kept.at(count) = entry{v * scale, node}
			count++
		}
	}
	return count
}

// update subtracts the lower triangle of u·inverse·uᵀ from the targets, two rows at a time.
func update(values, u unchecked[float64], n int, targets unchecked[int32], inverse float64) {
	p, t := n&1, n&1
	if p == 1 {
		*values.at(int(*targets.at(0))) -= *u.at(0) * inverse * *u.at(0)
	}
	for ; p < n; p, t = p+2, t+2*p+3 {
		upper, lower := targets.from(t), targets.from(t+p+1)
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

// eliminatePanel takes from each column the terms of those before it, and then all their terms from the later ones.
func (f *LDL) eliminatePanel(columns []column, shift []float64, live []bool) {
	p := &f.panel
	p.starts, p.inverses = p.starts[:0], p.inverses[:0]
	for _, c := range columns {
		if f.inverses[c.node] = 1; !live[c.node] {
			f.subtractRow(nil)
			continue
		}
		f.subtractRow(f.values[c.start:c.end])
		f.inverses[c.node] = 1 / (f.values[c.start] + shift[c.node])
		p.starts, p.inverses = append(p.starts, int(c.start)+1), append(p.inverses, f.inverses[c.node])
	}
	if last := columns[len(columns)-1]; len(p.starts) > 0 {
		f.scatter(f.rows[last.start+1:last.end], live)
	}
}

// scatter takes the panel's terms from the columns of the nodes below it.
func (f *LDL) scatter(nodes []int32, live []bool) {
	var base *column // the column in which the nodes were last located
	for p, node := range nodes {
		if !live[node] {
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
}

func (f *LDL) factorTail(shift []float64, live []bool) (negatives int) {
	tail, places := f.columns[f.tail:], f.located[:0]
	f.inTail = f.inTail[:0]
	for k, c := range tail {
		if f.inverses[c.node] = 1; live[c.node] {
			f.inTail, places = append(f.inTail, c.node), append(places, int32(k))
		}
	}
	if f.dense.n = 0; len(places) == 0 {
		return 0
	}
	f.dense.Resize(len(places))
	for j, k := range places {
		column, from := f.dense.column(j), f.values[tail[k].start:tail[k].end]
		if from[0] += shift[tail[k].node]; len(column) == len(from) {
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
