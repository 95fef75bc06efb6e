package loss

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/testmodel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/process"
)

func normals(random *rand.Rand, n int, scale float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = scale * random.NormFloat64()
	}
	return v
}

func TestTheProximalProgrammeGivesTheGradientMapping(t *testing.T) {
	const eta = 0.7
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range testmodel.Cases(t) {
		p, l := c.Problem, c.Problem.Leaves
		x, xi := normals(random, p.D, 0.5), normals(random, p.M, 1)
		want, v := graph.Eval(optimum.Mapping(p, l.X, l.Xi, l.T, eta), []graph.Value{l.X, l.Xi, l.T}, x, xi, []float64{0.3}), slices.Clone(x)
		if err := optimum.NewDerivative(proximal(p, eta)).Solve(&optimum.Path{}, optimum.Row{Xi: xi, State: x, T: 0.3}, v); err != nil {
			t.Fatal(err)
		}
		if floats.Scale(1/eta, floats.SubTo(v, x, v)); !floats.EqualApprox(v, want, 1e-10) {
			t.Errorf("%s: %v, not %v", c.Name, v, want)
		}
	}
}

// The first increment moves x and ξ in random directions, from random decisions. The path comes in two pieces.
func TestTheFlowOfGEqualsFiniteDifferences(t *testing.T) {
	const step = 1e-6
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range testmodel.Programmes(t) {
		p, b := c.Problem, c.Paths(t, 1)
		b.X = normals(random, b.Rows()*p.D, 0.3)
		moveX, moveXi := normals(random, len(b.X), 1), normals(random, len(b.Xi), 1)
		clear(b.Row(moveX, 0))
		clear(b.Row(moveXi, 0))
		gAt := func(by float64) []float64 {
			moved := *b
			moved.X, moved.Xi = floats.AddScaledTo(slices.Clone(b.X), b.X, by, moveX), floats.AddScaledTo(slices.Clone(b.Xi), b.Xi, by, moveXi)
			a, err := NewAccumulator(p, Weight, 0, p.Steps, false)
			if err != nil {
				t.Fatal(err)
			}
			g := make([]float64, len(b.X))
			if err := a.gauge.measure(&moved, nil, nil, func(row int) [][]float64 { return [][]float64{b.Row(g, row)} }); err != nil {
				t.Fatal(c.Name, err)
			}
			return g
		}
		entries := func(piece *process.Block, move []float64) (rows []float64) {
			for j := max(piece.First, 1); j <= piece.First+piece.Steps; j++ {
				rows = append(rows, make([]float64, (j-1)*len(b.Row(move, j))*p.K)...)
				for _, v := range b.Row(move, j) {
					rows = append(rows, v, 0)
				}
			}
			return rows
		}
		a, err := NewAccumulator(p, Flow, 0, p.Steps, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, piece := range []process.Block{b.Slice(0, 3), b.Slice(3, b.Rows())} {
			if err := a.Add(&piece, entries(&piece, moveX), entries(&piece, moveXi)); err != nil {
				t.Fatal(c.Name, err)
			}
		}
		above, below := gAt(step), gAt(-step)
		for at := p.D; at < len(above); at++ {
			j, element := at/p.D, at%p.D
			got, want := a.groups[0].steps[j][1][(element*j+j-1)*p.K], (above[at]-below[at])/(2*step)
			if !(math.Abs(got-want) <= 1e-4*(1+math.Abs(want))) {
				t.Fatalf("%s, step %d: %v, not %v", c.Name, j, got, want)
			}
		}
	}
}
