package sparse

import (
	"math"
	"slices"
)

// An eliminator orders the nodes of a graph by approximate minimum degree (Amestoy,
// Davis and Duff, 1996). An eliminated node stands for the clique that it leaves.
type eliminator struct {
	neighbours, cliques [][]int32 // of each node
	members             [][]int32 // of each clique; nil once a larger one has absorbed it
	degree              []int32
	first, next, prior  []int32 // lists of nodes by degree
	inPivot, counted    []int32 // the last turn at which a node was in the pivot's clique, or a clique was counted
	outside             []int32 // a clique's members outside the pivot's
	early               int32
}

// minimumDegree returns an order of elimination that keeps the factor of a symmetric
// pattern sparse, or nil once it is clear that factoring takes more than budget multiplications.
// The first early nodes come before all others.
func minimumDegree(pattern *Matrix, early int, budget float64) []int32 {
	n := pattern.Rows
	list := func() []int32 { return slices.Repeat([]int32{-1}, n+1) }
	e := eliminator{make([][]int32, n), make([][]int32, n), make([][]int32, n), list(), list(), list(), list(), list(), list(), list(), int32(early)}
	e.first = append(e.first, list()...)
	// Nodes that touch very many go last. They would make each turn slow, and change no choice.
	crowded := func(i int32) bool { return float64(pattern.Start[i+1]-pattern.Start[i]) > 6*math.Sqrt(float64(n))+4 }
	if touches := crowded; slices.ContainsFunc(Identity(early).Index, touches) { // and so do those that must follow them
		crowded = func(i int32) bool { return int(i) >= early || touches(i) }
	}
	var order, last []int32
	for i := range int32(n) {
		if crowded(i) {
			last = append(last, i)
			continue
		}
		row, _ := pattern.Row(int(i))
		e.neighbours[i] = slices.DeleteFunc(slices.Clone(row), func(j int32) bool { return j == i || crowded(j) })
		e.link(i, int32(len(e.neighbours[i])))
	}
	for least := int32(0); len(order)+len(last) < n; {
		for e.first[least] < 0 {
			least++
		}
		pivot, left := e.first[least], int32(n-len(last)-len(order)-1)
		order = append(order, pivot)
		clique := e.eliminate(pivot, int32(len(order)))
		size := float64(len(clique))
		if budget -= size * size / 2; budget < size*size*size/6 {
			return nil
		}
		if len(clique) == int(left) {
			order = append(order, slices.Sorted(slices.Values(clique))...)
			break
		}
		least = min(least, e.updateDegrees(pivot, int32(len(order)), left))
	}
	return append(order, last...)
}

func (e *eliminator) link(i, degree int32) {
	e.degree[i] = degree
	e.prior[i], e.next[i] = -1, e.first[e.rank(i)]
	if e.next[i] >= 0 {
		e.prior[e.next[i]] = i
	}
	e.first[e.rank(i)] = i
}

// rank is the list that a node is in: that of its degree, among the early nodes or after them.
func (e *eliminator) rank(i int32) int32 {
	if i < e.early {
		return e.degree[i]
	}
	return e.degree[i] + int32(len(e.degree))
}

func (e *eliminator) unlink(i int32) {
	if e.prior[i] >= 0 {
		e.next[e.prior[i]] = e.next[i]
	} else {
		e.first[e.rank(i)] = e.next[i]
	}
	if e.next[i] >= 0 {
		e.prior[e.next[i]] = e.prior[i]
	}
}

// eliminate returns the pivot's clique: its neighbours, and the members of the cliques that it absorbs.
func (e *eliminator) eliminate(pivot, turn int32) (clique []int32) {
	e.unlink(pivot)
	e.inPivot[pivot] = turn
	take := func(nodes []int32) {
		for _, i := range nodes {
			if e.inPivot[i] != turn {
				e.inPivot[i], clique = turn, append(clique, i)
			}
		}
	}
	take(e.neighbours[pivot])
	for _, c := range e.cliques[pivot] {
		take(e.members[c])
		e.members[c] = nil
	}
	e.neighbours[pivot], e.cliques[pivot], e.members[pivot] = nil, nil, clique
	return clique
}

// updateDegrees bounds the degree of each member of the pivot's clique by the sum of
// what its other cliques and its neighbours add to that one. It returns the least.
func (e *eliminator) updateDegrees(pivot, turn, left int32) (least int32) {
	clique := e.members[pivot]
	for _, i := range clique {
		for _, c := range e.cliques[i] {
			if e.counted[c] != turn {
				e.counted[c], e.outside[c] = turn, int32(len(e.members[c]))
			}
			e.outside[c]--
		}
	}
	least = math.MaxInt32
	for _, i := range clique {
		e.neighbours[i] = slices.DeleteFunc(e.neighbours[i], func(j int32) bool { return e.inPivot[j] == turn })
		degree, kept := int32(len(e.neighbours[i])), e.cliques[i][:0]
		for _, c := range e.cliques[i] {
			if e.outside[c] > 0 {
				degree, kept = degree+e.outside[c], append(kept, c)
			}
		}
		e.cliques[i] = append(kept, pivot)
		degree = min(min(degree, e.degree[i])+int32(len(clique)-1), left-1)
		e.unlink(i)
		e.link(i, degree)
		least = min(least, e.rank(i))
	}
	return least
}
