package loss

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/remedy"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/malliavin"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// An Accumulator estimates the energy from paths that come in turn. The result
// depends on their order, and not on the threads.
type Accumulator struct {
	p         *problem.Problem
	estimator Estimator
	times     []float64
	program   *graph.Program[float64]
	workers   []worker

	groups  []group // for the jackknife
	turn    int     // the number of blocks so far
	queue   process.Queue
	dx, dxi []float64 // of the paths in the queue, one after another
	block   process.Block
}

type worker struct {
	machine *graph.Machine[float64]
	mover   malliavin.Mover
	dx, dxi []float64
}

// A group holds sums over its paths for each step j: of g (d), of the second
// condition (d × jk), and, for Weight, of that condition's squared length (jk).
type group struct {
	paths int
	steps [][3][]float64
}

// A standard error is taken from as many groups as fit in groupBytes, within bounds.
const fewestGroups, mostGroups, groupBytes = 4, 16, 48 << 20

// Check refuses a problem for which the energy is not defined.
func Check(p *problem.Problem) error {
	if feature := p.Beyond(); feature != "" {
		return fmt.Errorf("the energy is not defined for a problem with %s; score its decisions against the optimum instead", feature)
	}
	return nil
}

// NewAccumulator returns an accumulator for paths of steps first..first+steps.
// It fails if they are too long for the memory. Without errors, it gives no
// standard error and needs less memory.
func NewAccumulator(p *problem.Problem, estimator Estimator, first, steps int, withErrors bool) (*Accumulator, error) {
	if err := Check(p); err != nil {
		return nil, err
	}
	a := &Accumulator{p: p, estimator: estimator, groups: make([]group, 1), workers: make([]worker, parallel.Workers())}
	if withErrors {
		a.groups = make([]group, int(min(max(groupBytes/Bytes(p, steps), fewestGroups), mostGroups)))
	}
	if err := sysmem.Check(float64(len(a.groups)+2) * Bytes(p, steps)); err != nil {
		return nil, remedy.By(fmt.Errorf("the energy of %d steps %w; use fewer steps", steps, err), "steps")
	}
	a.times = p.Grid().Times(first, steps)
	eta, err := optimum.Eta(p)
	if err != nil {
		return nil, err
	}
	t, past := p.Leaves.T, Past(0)
	c := Conditions{X: p.Leaves.X, Xi: p.Leaves.Xi}
	c.G = optimum.Mapping(p, c.X, c.Xi, t, eta)
	derivative := func(n int) graph.Value {
		return graph.Leaf(graph.Shape{Len: n, Dirs: past.Shape().Dirs, PerPath: true})
	}
	dx, dxi := derivative(p.D), derivative(p.M)

	sums := []graph.Value{c.First(), c.ByWeight(past, p.H), c.G.Square().Sum().Scale(1 / (p.H * p.H)).Mul(past.Square()).SumPaths()}
	if estimator == Flow {
		sums[1], sums[2] = c.ByFlow(dx, dxi, p.K*(steps+1)/2).Broadcast(sums[1].Shape()), graph.Zeros(sums[2].Shape())
	} else {
		dx, dxi = graph.Input(0), graph.Input(0)
	}
	inputs := []graph.Value{c.X, c.Xi, t, past, dx, dxi}
	for i, sum := range sums {
		before := graph.Leaf(sum.Shape())
		inputs, sums[i] = append(inputs, before), before.Add(sum)
	}
	a.program = graph.CompileShaped[float64](inputs, sums)
	return a, nil
}

// Bytes is the memory that the sums over paths of that many steps take.
func Bytes(p *problem.Problem, steps int) float64 {
	n := float64(steps)
	return 8 * n * (float64(p.D) + float64((p.D+1)*p.K)*(n+1)/2)
}

// Add takes a block of one path, and keeps a copy until it has enough for a larger one.
// dx and dxi are for Flow: the j entries of each step j, one after another.
func (a *Accumulator) Add(path *process.Block, dx, dxi []float64) error {
	floats := len(path.X)
	if a.queue.Add(path); a.estimator == Flow {
		a.dx, a.dxi, floats = append(a.dx, dx...), append(a.dxi, dxi...), floats+len(dx)+len(dxi)
	}
	// Blocks start small and double each round, so that even two paths fall in two groups.
	if a.queue.Len() < process.LanesFor(8*float64(floats), min(1<<min(a.turn/len(a.groups), 8), process.FullLanes)) {
		return nil
	}
	return a.flush()
}

func (a *Accumulator) flush() error {
	if a.queue.Len() == 0 {
		return nil
	}
	a.queue.Flush(&a.block)
	err := a.AddBlock(&a.block)
	a.dx, a.dxi = a.dx[:0], a.dxi[:0]
	return err
}

// AddBlock takes a block of paths with their decisions. Only Add can bring the derivatives that Flow needs.
func (a *Accumulator) AddBlock(b *process.Block) error {
	p, steps := a.p, len(a.times)-1
	g := &a.groups[a.turn%len(a.groups)]
	if g.steps == nil {
		*g = a.newGroup()
	}
	a.turn++
	g.paths += b.Lanes
	return parallel.For(steps, func(id, i int) error {
		w, j := &a.workers[id], steps-i // the longest first
		if w.machine == nil {
			w.machine = a.program.NewMachine()
		}
		if a.estimator == Flow {
			w.dx, w.dxi = a.entries(&w.mover, w.dx, a.dx, p.D, j, b.Lanes), a.entries(&w.mover, w.dxi, a.dxi, p.M, j, b.Lanes)
		}
		sums := g.steps[j][:]
		in := [][]float64{b.XAt(j), b.XiAt(j), a.times[j:], b.DW[p.K*b.Lanes:], w.dx, w.dxi}
		w.machine.RunOpen(b.Lanes, j*p.K, append(in, sums...), sums)
		if !kernel.Finite(sums[0]) || !kernel.Finite(sums[1]) {
			return fmt.Errorf("step %d: %w", j, errNotFinite)
		}
		return nil
	})
}

// errNotFinite is the failure of a decision at which the conditions are undefined.
var errNotFinite = errors.New("the objective's derivatives are not finite at a decision; x has left its domain")

// entries lays step j's derivatives out as a block.
func (a *Accumulator) entries(mover *malliavin.Mover, block, paths []float64, elements, j, lanes int) []float64 {
	entry := elements * a.p.K
	block = kernel.Resize(block, j*entry*lanes)
	layout := malliavin.Layout{Elements: elements, Noises: a.p.K, Entries: j, Lanes: lanes, Stride: len(paths) / lanes}
	mover.FromRows(layout, block, paths[j*(j-1)/2*entry:])
	return block
}

func (a *Accumulator) newGroup() group {
	g := group{steps: make([][3][]float64, len(a.times))}
	for j := range g.steps {
		for i, n := range []int{a.p.D, a.p.D * j * a.p.K, j * a.p.K} {
			g.steps[j][i] = make([]float64, n)
		}
	}
	return g
}

// add adds sign times another group's sums.
func (g *group) add(sign int, o group) {
	g.paths += sign * o.paths
	for j, sums := range o.steps {
		for i, sum := range sums {
			floats.AddScaled(g.steps[j][i], float64(sign), sum)
		}
	}
}
