package sparse

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/spf-project/spf/internal/kernel"
)

// An Analysis holds what the factors of all symmetric matrices of one pattern share:
// the order of elimination, where the fill can be, and where each update goes.
type Analysis struct {
	columns    []column                // in the order of elimination
	panels     []span                  // neighbours that have the same rows below them, which the kernels take together
	bare, tail int                     // the columns before the one have no entries, and those from the other on make a dense block
	place      []int32                 // of each node in that order
	rows       []int32                 // by entry of the lower triangle, column after column: its node
	targets    []int32                 // for each row of a column outside the panels, that row's entry in each column that it updates
	scale      kernel.Routine[float64] // multiplies two vectors of all nodes

	numbers int     // that the matrix needs
	given   []given // of the short columns, which cost less to fill than to pass over
	long    []longColumn

	Entries, Work float64 // in L, and multiplications to make it; a dense block counts at its speed
}

type column struct {
	node       int32
	start, end int32 // its entries, the diagonal first
	targets    int32 // where its list starts; −1 in a panel
}

type span struct{ from, to int }

type longColumn struct {
	node  int32
	given []given
}

// A given says where an entry's number is.
type given struct{ entry, at int32 }

// A Source says where an entry of a row is in the array of a matrix's numbers.
type Source struct{ Col, At int32 }

const (
	denseSpeed = 6  // how much faster the kernels run a dense block than a loop runs single entries
	leastTail  = 24 // columns
	leastLong  = 12 // given entries
	// Columns make a panel if that saves more than this many single updates for each kernel call.
	updatesPerCall = 30
)

// Analyse orders a symmetric pattern, given whole and with its diagonal. Its values
// say where each entry's number will be. It gives up, and returns nil, if Work would pass the budget.
// The first early nodes are eliminated before the others.
func Analyse(pattern *Matrix, early int, budget float64) *Analysis {
	order := minimumDegree(pattern, early, budget)
	if len(order) < pattern.Rows {
		return nil
	}
	a := &Analysis{tail: len(order), columns: make([]column, len(order)), place: make([]int32, len(order))}
	for k, node := range order {
		a.columns[k].node, a.place[node] = node, int32(k)
	}
	below := a.fill(pattern, budget)
	if a.Work > budget {
		return nil
	}
	a.interleave(below)
	a.layOut(pattern, below)
	a.listTargets()
	a.scale = kernel.Map[float64](kernel.Mul, []kernel.Axis{{N: len(order), Stride: [kernel.Operands]int{1, 1, 1}}})
	return a
}

// fill returns the places of the rows below each column before the tail. A column
// has its own entries and those of its children in the elimination tree.
func (a *Analysis) fill(pattern *Matrix, budget float64) (below [][]int32) {
	below = make([][]int32, len(a.columns))
	for k, c := range a.columns {
		row, _ := pattern.Row(int(c.node))
		for _, other := range row {
			if a.place[other] > int32(k) {
				below[k] = append(below[k], a.place[other])
			}
		}
		slices.Sort(below[k])
		rows := slices.Compact(below[k])
		size := float64(len(rows) + 1)
		if left := len(below) - k; len(rows) == left-1 && left >= leastTail {
			a.tail, a.Entries, a.Work = k, a.Entries+size*size/2/denseSpeed, a.Work+size*size*(size/6/denseSpeed+1)
			break
		}
		if below[k], a.Entries, a.Work = rows, a.Entries+size, a.Work+size*(size/2+4); a.Work > budget {
			break
		}
		if len(rows) > 0 {
			below[rows[0]] = append(below[rows[0]], rows[1:]...)
		}
	}
	return below[:a.tail]
}

// interleave finds the panels, and reorders the columns by their height in the elimination tree and then by
// their length. That changes no fill; but neighbours seldom wait for each other, and their loops are alike.
func (a *Analysis) interleave(below [][]int32) {
	type key struct{ height, length, width int } // the width of the panel that starts here
	keys := make([]key, len(a.columns))
	for from, to := 0, 0; from < a.tail; from = to {
		for to = from + 1; to < a.tail && len(below[to-1]) == len(below[to])+1 && int(below[to-1][0]) == to; {
			to++
		}
		updates, height := 0, 0
		for k := from; k < to; k++ {
			updates, height = updates+len(below[k])*len(below[k])/2, max(height, keys[k].height)
		}
		inPanel := updates > updatesPerCall*(len(below[from])+1)+len(below[to-1])*len(below[to-1])/4
		for k := from; k < to; k++ {
			if keys[k].length = len(below[k]); inPanel {
				keys[k], a.columns[k].targets = key{height: height, length: len(below[from])}, -1
				keys[from].width = to - from
			}
			if len(below[k]) > 0 {
				parent := &keys[below[k][0]]
				parent.height = max(parent.height, keys[k].height+1)
			}
		}
	}
	before := slices.Clone(a.columns)
	slices.SortFunc(a.columns[:a.tail], func(x, y column) int {
		i, j := a.place[x.node], a.place[y.node]
		return cmp.Or(keys[i].height-keys[j].height, keys[i].length-keys[j].length, int(i-j))
	})
	unmoved := slices.Clone(below)
	for k, c := range a.columns[:a.tail] {
		if width := keys[a.place[c.node]].width; width > 0 {
			a.panels = append(a.panels, span{k, k + width})
		}
		if keys[a.place[c.node]] == (key{}) {
			a.bare++
		}
		below[k], a.place[c.node] = unmoved[a.place[c.node]], int32(k)
	}
	for _, rows := range below {
		for p, k := range rows {
			rows[p] = a.place[before[k].node]
		}
		slices.Sort(rows)
	}
}

// layOut numbers the entries, and finds those that the matrix gives.
func (a *Analysis) layOut(pattern *Matrix, below [][]int32) {
	entryOf := make([]int32, len(a.columns))
	for k := range a.columns {
		c := &a.columns[k]
		add := func(node int32) { entryOf[node], a.rows = int32(len(a.rows)), append(a.rows, node) }
		c.start = int32(len(a.rows))
		if add(c.node); k < a.tail {
			for _, later := range below[k] {
				add(a.columns[later].node)
			}
		} else {
			for _, later := range a.columns[k+1:] {
				add(later.node)
			}
		}
		row, at := pattern.Row(int(c.node))
		first := len(a.given)
		for p, other := range row {
			if a.place[other] >= int32(k) {
				a.given, a.numbers = append(a.given, given{entryOf[other], int32(at[p])}), max(a.numbers, int(at[p])+1)
			}
		}
		if c.end = int32(len(a.rows)); len(a.given)-first >= leastLong {
			a.given, a.long = a.given[:first], append(a.long, longColumn{c.node, slices.Clone(a.given[first:])})
		}
	}
}

// locate writes where some nodes, which are in order, lie among the entries of the first one's column.
func (a *Analysis) locate(entries, nodes []int32) {
	at := a.columns[a.place[nodes[0]]].start
	for p, node := range nodes {
		for a.rows[at] != node {
			at++
		}
		entries[p] = at
	}
}

// listTargets lists the updates of the columns outside panels. Those that have the same rows share a list.
func (a *Analysis) listTargets() {
	known, entries := map[string]int32{}, make([]int32, len(a.columns))
	for k := range a.columns[:a.tail] {
		c := &a.columns[k]
		nodes := a.rows[c.start+1 : c.end]
		if c.targets < 0 || len(nodes) == 0 {
			continue
		}
		name := unsafe.String((*byte)(unsafe.Pointer(&nodes[0])), 4*len(nodes))
		from, ok := known[name]
		if !ok {
			from = int32(len(a.targets))
			known[name], a.targets = from, append(a.targets, make([]int32, len(nodes)*(len(nodes)+1)/2)...)
			for q := range nodes {
				a.locate(entries[q:], nodes[q:])
				for p := q; p < len(nodes); p++ {
					a.targets[int(from)+p*(p+1)/2+q] = entries[p]
				}
			}
		}
		c.targets = from
	}
}
