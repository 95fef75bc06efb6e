package process

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
)

// A Block holds steps First..First+Steps of paths Path..Path+Lanes−1.
type Block struct {
	Lanes, Steps int
	First        int
	Path         int64
	DW, Xi       []float64 // [step][element][lane]; Δw is zero at step 0
}

// XiAt is ξ at the block's row j, m × lanes.
func (b *Block) XiAt(j int) []float64 { return b.row(b.Xi, j) }

// DWAt is the increment that leads into the block's row j, k × lanes.
func (b *Block) DWAt(j int) []float64 { return b.row(b.DW, j) }

func (b *Block) row(v []float64, j int) []float64 {
	size := len(v) / (b.Steps + 1)
	return v[j*size : (j+1)*size]
}

// A Generator simulates blocks of paths. It serves one goroutine, and allocates
// only while its blocks grow.
type Generator struct {
	process Process
	grid    Grid
	starts  *Rows
	program *graph.Program[float64] // nil where m = 0
	machine *graph.Machine[float64]

	noise Noise
	last  Block // the one row that the paths have reached
	t     [1]float64
	in    [3][]float64
	out   [1][]float64
}

// NewGenerator returns a generator of p on a grid. If starts is not nil, each
// path outside the Scenario domain begins at one of its rows, drawn at random.
func NewGenerator(p Process, grid Grid, starts *Rows) *Generator {
	g := Generator{process: p, grid: grid, starts: starts}
	if m, k := p.Size(); m > 0 {
		xi, t, dw := graph.Input(m), graph.Shared(1), graph.Input(k)
		g.program = graph.Compile[float64]([]graph.Value{xi, t, dw}, []graph.Value{p.Step(xi, t, dw)})
	}
	return g.Clone()
}

// Clone returns a generator for another goroutine.
func (g *Generator) Clone() *Generator {
	clone := &Generator{process: g.process, grid: g.grid, starts: g.starts, program: g.program}
	if g.program != nil {
		clone.machine = g.program.NewMachine()
	}
	return clone
}

// Fill writes whole paths first..first+lanes−1 to b.
func (g *Generator) Fill(b *Block, domain Domain, seed uint64, first int64, lanes int) error {
	g.Begin(domain, seed, first, lanes)
	return g.Next(b, g.grid.Steps)
}

// Begin puts paths first..first+lanes−1 at step 0, for Next to write in pieces.
func (g *Generator) Begin(domain Domain, seed uint64, first int64, lanes int) {
	g.shape(&g.last, lanes, 0)
	g.last.First, g.last.Path = 0, first
	clear(g.last.DW)
	g.noise.resize(lanes)
	for lane := range lanes {
		g.noise.seed(lane, domain, seed, first+int64(lane))
		start := g.process.Start()
		if domain != Scenario && g.starts != nil {
			start = g.starts.Row(rand.New(&g.noise.sources[lane]).IntN(g.starts.Len()))
		}
		for i, v := range start {
			g.last.Xi[i*lanes+lane] = v
		}
	}
}

// Next writes to b the row that the paths have reached, and that many more steps.
func (g *Generator) Next(b *Block, steps int) error {
	lanes := g.last.Lanes
	g.shape(b, lanes, steps)
	b.First, b.Path = g.last.First, g.last.Path
	copy(b.Xi, g.last.Xi)
	copy(b.DW, g.last.DW)
	for j := 1; j <= steps && g.machine != nil; j++ {
		g.noise.draw(b.DWAt(j), math.Sqrt(g.grid.H()))
		g.t[0] = g.grid.Time(b.First + j - 1)
		g.in, g.out = [3][]float64{b.XiAt(j - 1), g.t[:], b.DWAt(j)}, [1][]float64{b.XiAt(j)}
		g.machine.Run(lanes, g.in[:], g.out[:])
	}
	g.last.First += steps
	copy(g.last.Xi, b.XiAt(steps))
	copy(g.last.DW, b.DWAt(steps))
	return b.checkFinite()
}

func (g *Generator) shape(b *Block, lanes, steps int) {
	m, k := g.process.Size()
	rows := lanes * (steps + 1)
	b.Lanes, b.Steps = lanes, steps
	b.Xi, b.DW = resized(b.Xi, m*rows), resized(b.DW, k*rows)
}

func resized(v []float64, n int) []float64 {
	if cap(v) < n {
		return kernel.Aligned[float64](n)
	}
	return v[:n]
}

// checkFinite looks at the last row alone unless that fails: a step adds to ξ, so a NaN or an infinity stays.
func (b *Block) checkFinite() error {
	if kernel.Finite(b.XiAt(b.Steps)) {
		return nil
	}
	at := kernel.FirstNotFinite(b.Xi)
	remedy := "raise time.steps, or check that the process does not explode"
	if math.IsNaN(b.Xi[at]) {
		remedy = "raise time.steps, or keep the formulas in their domain, as sqrt(max(xi, 0)) does"
	}
	return fmt.Errorf("path %d, step %d: xi is no longer finite; %s", b.Path+int64(at%b.Lanes), b.First+at/len(b.XiAt(0)), remedy)
}
