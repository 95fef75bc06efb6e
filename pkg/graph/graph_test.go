package graph

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/pkg/sparse"
)

func normals(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

func near(t *testing.T, label string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Fatalf("%s:\n got %v\nwant %v", label, got, want)
	}
}

// tangle builds a random smooth expression of n elements that uses every kind of node.
func tangle(r *rand.Rand, depth, n int, leaves []Value) Value {
	sub := func(n int) Value { return tangle(r, depth-1, n, leaves) }
	m := 1 + r.IntN(11)
	if depth == 0 {
		v := leaves[r.IntN(len(leaves))]
		if from := v.Len() - n; from >= 0 {
			from = r.IntN(from + 1)
			return v.Slice(from, from+n)
		}
		return Const(normals(r, n*v.Len())...).Matrix(n, v.Len()).Apply(v.Scale(0.3))
	}
	switch r.IntN(17) {
	case 0:
		return sub(n).Add(sub(n).Mul(sub(n)))
	case 1:
		return sub(n).Sub(sub(1))
	case 2:
		return sub(n).Tanh().Exp()
	case 3:
		return sub(n).Div(sub(n).Square().Shift(1).Sqrt())
	case 4:
		return sub(n*m).Matrix(n, m).Apply(sub(m).Sin()).Add(sub(n))
	case 5:
		return sub(n*m).Matrix(m, n).T().Apply(sub(m).Sigmoid())
	case 6:
		cut := r.IntN(n + 1)
		return Concat(sub(cut), sub(n-cut))
	case 7:
		return sub(m).Dot(sub(m)).Cos().Repeat(n)
	case 8:
		return sub(n).Softplus().Shift(0.5).Pow(sub(1).Tanh()).Log()
	case 9:
		v := sub(n)
		return v.Mul(v.Sigmoid()).Add(v)
	case 10:
		return sub(m).LogSumExp().Mul(Const(normals(r, n)...))
	case 11:
		return sub(n).Max(sub(n)).Add(sub(n).Abs().Min(Const(0.7)))
	case 12:
		return sub(2*n).Matrix(2, n).T().Mul(sub(6).Matrix(3, 2).T()).Apply(sub(3).Tanh())
	case 13:
		return sub(n+m).Slice(m/2, m/2+n)
	case 14:
		entries := make([]sparse.Entry, r.IntN(3*n+1))
		for i := range entries {
			entries[i] = sparse.Entry{Row: r.Int32N(int32(n)), Col: r.Int32N(int32(m)), Value: r.NormFloat64()}
		}
		return SparseMatrix(sparse.FromEntries(n, m, entries)).Apply(sub(m))
	case 15:
		return Const(normals(r, 3*n*m)...).Matrix(3, n*m).T().Apply(sub(3).Tanh()).Matrix(n, m).Apply(sub(m).Sin())
	}
	return sub(n).Tanh().Pow(Const(3)).Scale(-2)
}

func run(inputs []Value, y Value, lanes, open int, in [][]float64) []float64 {
	out := make([]float64, y.Shape().Size(lanes, open))
	CompileShaped[float64](inputs, []Value{y}).NewMachine().RunOpen(lanes, open, in, [][]float64{out})
	return out
}

// The gradient of a sum over paths of squared tangents is reverse over forward,
// through open directions, shared and per-path leaves, and sums over the lanes.
func TestDerivativesEqualFiniteDifferences(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		x, w := Input(1+r.IntN(9)), Shared(1+r.IntN(20))
		dx := Leaf(Shape{Len: x.Len(), Dirs: Extent{Open: true}, PerPath: r.IntN(3) > 0})
		inputs := []Value{x, w, dx}
		lanes, open := []int{1, 3, 16, 21}[r.IntN(4)], []int{0, 1, 5, 18}[r.IntN(4)]
		y := tangle(r, 3, 1+r.IntN(9), inputs[:2])
		flow := Tangent(y, x, Basis(x.Len())).JoinDirections(Tangent(y, x, dx).Add(Jacobian(y, x).Apply(dx)))
		loss := flow.SumPaths().Tanh().sum(directions).Sum().Add(y.Sum().SumPaths())

		var in [][]float64
		for _, v := range inputs {
			in = append(in, normals(r, v.Shape().Size(lanes, open)))
		}
		slope := func(y Value, i int, direction []float64) []float64 {
			const step = 1e-6
			moved := slices.Clone(in)
			moved[i] = floats.AddScaledTo(make([]float64, len(direction)), in[i], step, direction)
			above := run(inputs, y, lanes, open, moved)
			floats.AddScaled(moved[i], -2*step, direction)
			floats.Sub(above, run(inputs, y, lanes, open, moved))
			floats.Scale(0.5/step, above)
			return above
		}
		for i, gradient := range (Pullback{Of: []Value{loss}, Seeds: []Value{Const(1)}}).To(inputs, nil) {
			direction := normals(r, len(in[i]))
			near(t, "reverse", []float64{floats.Dot(run(inputs, gradient, lanes, open, in), direction)}, slope(loss, i, direction), 2e-5)
		}
		direction := normals(r, w.Len())
		near(t, "forward", run(inputs, Tangent(y, w, Const(direction...)).Broadcast(y.Shape()), lanes, open, in), slope(y, 1, direction), 1e-6)
	}
}

// checkLanes checks that y has on the last lane of a block the bits that it has alone.
func checkLanes(t *testing.T, r *rand.Rand, x, y Value) {
	t.Helper()
	machine, one, want := Compile[float64]([]Value{x}, []Value{y}).NewMachine(), normals(r, x.Len()), make([]float64, y.Len())
	machine.Run(1, [][]float64{one}, [][]float64{want})
	for _, lanes := range []int{2, 7, 12, 32, 35} {
		in, out := normals(r, x.Len()*lanes), make([]float64, y.Len()*lanes)
		for i, v := range one {
			in[i*lanes+lanes-1] = v
		}
		machine.Run(lanes, [][]float64{in}, [][]float64{out})
		for i := range want {
			if got := out[i*lanes+lanes-1]; got != want[i] {
				t.Fatalf("%d lanes: element %d is %v, alone %v", lanes, i, got, want[i])
			}
		}
	}
}

func TestALaneHasTheSameBitsInAnyBlock(t *testing.T) {
	for seed := range uint64(70) {
		r := rand.New(rand.NewPCG(seed, 2))
		x := Input(1 + r.IntN(40))
		f := tangle(r, 3, 1+r.IntN(40), []Value{x}).Sum()
		checkLanes(t, r, x, Concat(f, Gradient(f, x), Jacobian(Gradient(f, x), x).Flat()))
	}
}

func TestLongSums(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for _, n := range []int{longSum - 1, longSum, longSum + 1, 3*longSum + 7} {
		x, at, weights := Input(n), normals(r, n), normals(r, n)
		y := Concat(x.Sum(), x.Dot(Const(weights...)).Add(x.Slice(0, 1)), Jacobian(x.Dot(x), x).Flat().Slice(n-1, n))
		near(t, "sums", Eval(y, []Value{x}, at), []float64{floats.Sum(at), floats.Dot(at, weights) + at[0], 2 * at[n-1]}, 1e-13)
		checkLanes(t, r, x, y)
	}
}

func TestTheGradientOfOverlappingSlices(t *testing.T) {
	const n = 20
	for _, length := range []int{1, 2, 9} {
		x, f, want := Input(n), Const(0), make([]float64, n)
		for from := 1; from+length < n; from++ {
			f = f.Add(x.Slice(from, from+length).Sum().Scale(float64(from)))
			floats.AddConst(float64(from), want[from:from+length])
		}
		near(t, "gradient", Eval(Gradient(f, x), []Value{x}, make([]float64, n)), want, 0)
	}
}

// BenchmarkStep times the steps of a program on short vectors, which is mostly that of calling them.
func BenchmarkStep(b *testing.B) {
	const steps, n = 100, 30
	x := Input(n)
	y := x
	for range steps / 2 {
		y = y.Max(x).Sub(x)
	}
	machine, in, out := Compile[float64]([]Value{x}, []Value{y}).NewMachine(), [][]float64{make([]float64, n)}, [][]float64{make([]float64, n)}
	for b.Loop() {
		machine.Run(1, in, out)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*steps), "ns/step")
}

func TestKnownValues(t *testing.T) {
	x := Input(2)
	a := ConstMatrix(mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6}))
	f := a.Apply(x).Square().Sum().Scale(0.5)
	swap := Opaque(x, 2, func(out, in []float64) { out[0], out[1] = in[1], in[0] })
	y := Concat(f, Gradient(f, x), Jacobian(Gradient(f, x), x).Flat(), a.T().Flat(), x.Largest(), swap, Gradient(swap.Dot(x), x))
	near(t, "values", Eval(y, []Value{x}, []float64{1, -1}),
		[]float64{1.5, -9, -12, 35, 44, 44, 56, 1, 3, 5, 2, 4, 6, 1, -1, 1, -1, 1}, 0)
}

func TestElementaryFunctionsAndTwoDerivatives(t *testing.T) {
	x := Input(1)
	for name, c := range map[string]struct {
		f    Value
		want func(x float64) float64
	}{
		"tan":   {x.Tan(), math.Tan},
		"atan":  {x.Atan(), math.Atan},
		"atan2": {x.Atan2(x.Square().Shift(-0.3)), func(x float64) float64 { return math.Atan2(x, x*x-0.3) }},
		"erf":   {x.Erf(), math.Erf},
		"log1p": {x.Log1p(), math.Log1p},
		"expm1": {x.Expm1(), math.Expm1},
	} {
		slope := Gradient(c.f, x)
		for _, at := range []float64{-0.7, 0.2, 2.5} {
			const h = 1e-4
			below, here, above := c.want(at-h), c.want(at), c.want(at+h)
			near(t, name, Eval(Concat(c.f, slope, Tangent(slope, x, Const(1))), []Value{x}, []float64{at}),
				[]float64{here, (above - below) / (2 * h), (above - 2*here + below) / (h * h)}, 1e-6)
		}
	}
}

func TestABranchNotTakenAddsZeroAtEveryOrder(t *testing.T) {
	x := Input(2)
	first, second := x.Slice(0, 1), x.Slice(1, 2)
	for _, f := range []Value{
		first.Max(Const(0)).Sqrt().Mul(second),
		Const(0).Max(first).Mul(second).Sqrt(),
		first.Max(Const(0)).Pow(Const(0.3)),
		Select(Const(0).Less(first), first.Log1p().Add(first.Atan2(second.Shift(-2))), Const(0)),
		Select(Const(0).Less(first), first.Log().Add(first.Sqrt()), Const(0)),
	} {
		gradient, slope := Gradient(f, x), Tangent(f, x, Const(1, 1))
		all := Concat(gradient, slope, Jacobian(gradient, x).Flat(), Gradient(slope, x), Gradient(Tangent(slope, x, Const(1, 1)), x))
		for _, at := range []float64{-1, 0} {
			near(t, "derivatives", Eval(all, []Value{x}, []float64{at, 2}), make([]float64, all.Len()), 0)
		}
	}
	if got := Eval(Gradient(first.Sqrt(), x), []Value{x}, []float64{0, 0}); !math.IsInf(got[0], 1) {
		t.Errorf("the slope of sqrt at 0 is %v", got[0])
	}
}

func TestAConstantMatrixLeavesTheMean(t *testing.T) {
	x := Input(50)
	a := Const(normals(rand.New(rand.NewPCG(1, 1)), 2500)...).Matrix(50, 50)
	if inside, mean := Cost(a.Apply(x)), Cost(a.Apply(x).SumPaths()); mean > inside/5 {
		t.Errorf("the mean costs %v, each path %v", mean, inside)
	}
}

func TestHasDomain(t *testing.T) {
	x, other := Input(2), Input(2)
	for i, c := range []struct {
		f    Value
		want bool
	}{
		{x.Log(), true},
		{x.Square().Shift(-1).Sqrt(), true},
		{x.Pow(Const(0.3)), true},
		{x.Log1p(), true},
		{x.Expm1().Sqrt(), true},
		{x.Square().Log1p().Sqrt(), false},
		{x.Square().Shift(1).Sqrt(), false},
		{x.LogSumExp(), false},
		{other.Log().Dot(x), false},
	} {
		if c.f.HasDomain(x) != c.want {
			t.Errorf("case %d: not %v", i, c.want)
		}
	}
}
