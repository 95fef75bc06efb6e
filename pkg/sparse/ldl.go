package sparse

import (
	"slices"
	"unsafe"
)

// An Analysis holds what the factors of all symmetric matrices of one pattern share:
// the order of elimination, and where the fill can be.
type Analysis struct {
	order  []int32
	tail   int        // the nodes from here on in the order make a dense block
	given  [][]Source // by place in the order: the matrix's entries below the diagonal, then that one
	filled [][]int32  // by place before the tail: the later nodes in L's column, in order

	Entries, Work float64 // in L, and multiplications to make it; a dense block counts at its speed
}

// A Source says where an entry of a row is in the array of a matrix's numbers.
type Source struct{ Col, At int32 }

// denseSpeed is how much faster the kernels run a dense block than a loop runs single entries.
const denseSpeed = 6

// Analyse orders a symmetric pattern, given whole and with its diagonal. Its values
// say where each entry's number will be. It gives up, and returns nil, if Work would pass the budget.
func Analyse(pattern *Matrix, budget float64) *Analysis {
	n := pattern.Rows
	a := &Analysis{order: minimumDegree(pattern, budget), tail: n, given: make([][]Source, n)}
	if len(a.order) < n {
		return nil
	}
	place := make([]int32, n)
	for k, node := range a.order {
		place[node] = int32(k)
	}
	columns := make([][]int32, n) // each gathers its own entries and those of its children in the elimination tree
	for k, node := range a.order {
		row, at := pattern.Row(int(node))
		for p, other := range row {
			if place[other] > int32(k) {
				a.given[k], columns[k] = append(a.given[k], Source{other, int32(at[p])}), append(columns[k], place[other])
			}
		}
		a.given[k] = append(a.given[k], Source{node, int32(pattern.Value[pattern.Find(node, node)])})
		if k >= a.tail {
			continue
		}
		slices.Sort(columns[k])
		column := slices.Compact(columns[k])
		const leastTail = 24
		if left := n - k; len(column) == left-1 && left >= leastTail {
			size := float64(left)
			a.tail, a.Entries, a.Work = k, a.Entries+size*size/2/denseSpeed, a.Work+size*size*(size/6/denseSpeed+1)
			continue
		}
		if len(column) > 0 {
			columns[column[0]] = append(columns[column[0]], column[1:]...)
		}
		nodes, size := make([]int32, len(column)), float64(len(column)+1)
		for p, later := range column {
			nodes[p] = a.order[later]
		}
		a.filled, columns[k], a.Entries, a.Work = append(a.filled, nodes), nil, a.Entries+size, a.Work+size*(size/2+4)
	}
	if a.Work > budget {
		return nil
	}
	return a
}

// An LDL is L·D·Lᵀ for the rows and columns of a symmetric matrix that are live.
// It does not pivot, which is safe for a definite or quasi-definite matrix.
type LDL struct {
	*Analysis
	columns []ldlColumn // the live ones before the tail
	entries []ldlEntry  // their nonzeros
	dense   DenseLDL
	inTail  []int32 // its live nodes

	work    []float64 // by node; zero between uses
	waiting []int32   // by node: the first column whose next entry is in its row, plus 1
	packed  []float64
}

type ldlColumn struct {
	node, end    int32
	cursor, next int32 // while factoring: the next entry, and the next column that waits for its row, plus 1
	pivot        float64
	inverse      float64
}

type ldlEntry struct {
	value float64
	node  int
}

// NewLDL returns an empty factor.
func (a *Analysis) NewLDL() *LDL {
	n := len(a.order)
	return &LDL{Analysis: a, work: make([]float64, n), waiting: make([]int32, n), packed: make([]float64, n-a.tail)}
}

// Factor factors the matrix that has the given numbers, and the shift added to its
// diagonal. It returns the count of negative eigenvalues, or −1 if a pivot is zero or not finite.
func (f *LDL) Factor(numbers, shift []float64, live []bool) (negatives int) {
	f.columns, f.entries, f.inTail = f.columns[:0], f.entries[:0], f.inTail[:0]
	work, sound := f.work, true
	for k, node := range f.order[:f.tail] {
		if !live[node] {
			continue
		}
		f.gather(k, numbers)
		pivot := work[node] + shift[node]
		if work[node], sound = 0, sound && usable(pivot); pivot < 0 {
			negatives++
		}
		start, inverse := len(f.entries), 1/pivot
		for _, i := range f.filled[k] {
			if v := work[i]; v != 0 {
				if work[i] = 0; live[i] {
					f.entries = append(f.entries, ldlEntry{v * inverse, int(i)})
				}
			}
		}
		f.columns = append(f.columns, ldlColumn{node: node, end: int32(len(f.entries)), cursor: int32(start), pivot: pivot, inverse: inverse})
		f.wait(int32(len(f.columns) - 1))
	}
	if inTail := f.factorTail(numbers, shift, live); sound && inTail >= 0 {
		return negatives + inTail
	}
	return -1
}

func (f *LDL) factorTail(numbers, shift []float64, live []bool) (negatives int) {
	for _, node := range f.order[f.tail:] {
		if live[node] {
			f.inTail = append(f.inTail, node)
		}
	}
	f.dense.Resize(len(f.inTail))
	j := 0
	for k := f.tail; k < len(f.order); k++ {
		if node := f.order[k]; live[node] {
			f.gather(k, numbers)
			column := f.dense.column(j)
			for p, i := range f.inTail[j:] {
				column[p], f.work[i] = f.work[i], 0
			}
			column[0] += shift[node]
			f.dense.finish(j)
			j++
		}
	}
	for _, node := range f.order[f.tail:] {
		f.work[node] = 0
	}
	return f.dense.Negatives()
}

// gather puts in work the matrix's column at place k, less the terms of the sparse columns before it.
func (f *LDL) gather(k int, numbers []float64) {
	work, node := unsafe.Pointer(&f.work[0]), f.order[k]
	for _, s := range f.given[k] {
		*element(work, int(s.Col)) = numbers[s.At]
	}
	next := f.waiting[node]
	for f.waiting[node] = 0; next > 0; {
		index := next - 1
		c := &f.columns[index]
		rest := f.entries[c.cursor:c.end]
		weight := rest[0].value * c.pivot
		for _, e := range rest {
			*element(work, e.node) -= weight * e.value
		}
		next = c.next
		c.cursor++
		f.wait(index)
	}
}

// wait lists a column under the row of its next entry.
func (f *LDL) wait(index int32) {
	if c := &f.columns[index]; c.cursor < c.end {
		row := f.entries[c.cursor].node
		c.next, f.waiting[row] = f.waiting[row], index+1
	}
}

func element(base unsafe.Pointer, i int) *float64 { return (*float64)(unsafe.Add(base, 8*i)) }

// Solve overwrites the live elements of v with the inverse times them.
func (f *LDL) Solve(v []float64) {
	base, start := unsafe.Pointer(&v[:len(f.order)][0]), int32(0)
	for i := range f.columns {
		c := &f.columns[i]
		known := *element(base, int(c.node))
		for _, e := range f.entries[start:c.end] {
			*element(base, e.node) -= known * e.value
		}
		start = c.end
	}
	for p, node := range f.inTail {
		f.packed[p] = v[node]
	}
	f.dense.Solve(f.packed)
	for p, node := range f.inTail {
		v[node] = f.packed[p]
	}
	for i := len(f.columns) - 1; i >= 0; i-- {
		c := &f.columns[i]
		if start = 0; i > 0 {
			start = f.columns[i-1].end
		}
		sum, entries := *element(base, int(c.node))*c.inverse, f.entries[start:c.end]
		for p := len(entries) - 1; p >= 0; p-- { // the nearest, which was solved last, comes last
			sum -= entries[p].value * *element(base, entries[p].node)
		}
		*element(base, int(c.node)) = sum
	}
}

func usable(pivot float64) bool { return pivot != 0 && pivot-pivot == 0 }
