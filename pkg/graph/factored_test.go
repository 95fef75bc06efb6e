package graph

import (
	"math/rand/v2"
	"testing"
)

func everywhere(_, _ int32) bool { return true }

func TestSparseJacobiansEqualDenseOnes(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 3))
		x, w := Input(1+r.IntN(9)), Input(1+r.IntN(9))
		inputs, values := []Value{x, w}, [][]float64{normals(r, x.Len()), normals(r, w.Len())}
		y := tangle(r, 2, 1+r.IntN(9), inputs)
		for _, y := range []Value{y, Gradient(y.Sum(), x)} {
			factored, ok := SparseJacobian(y, x, 1e8)
			if !ok {
				t.Fatalf("seed %d: over the budget", seed)
			}
			pattern, entries := factored.Entries(everywhere)
			hoisted, leaf, fixed := Hoist([]Value{entries}, []Value{x})
			pattern.Value = Eval(hoisted[0], []Value{x, leaf}, values[0], Eval(fixed, inputs[1:], values[1]))
			got := make([]float64, y.Len()*x.Len())
			pattern.Each(func(row, col int32, value float64) { got[int(row)*x.Len()+int(col)] = value })
			near(t, "Jacobian", got, Eval(Jacobian(y, x).Flat(), inputs, values...), 1e-9)
		}
	}
}

func TestAChainHasATridiagonalHessian(t *testing.T) {
	const n = 5000
	x := Input(n)
	factored, ok := SparseJacobian(Gradient(x.Slice(1, n).Sub(x.Slice(0, n-1)).Exp().Sum(), x), x, 100*n)
	if pattern, _ := factored.Entries(everywhere); !ok || len(pattern.Index) != 3*n-2 {
		t.Errorf("%d entries, within the budget: %v", len(pattern.Index), ok)
	}
	if _, ok := SparseJacobian(Gradient(x.Sum().Exp(), x), x, 100*n); ok {
		t.Error("a dense Hessian kept to the budget of a sparse one")
	}
}

func TestBottlenecksAreSumsUnderSomethingCurved(t *testing.T) {
	x := Input(100)
	inner := x.Exp().Sum()
	found := Bottlenecks([]Value{inner.Log().Add(x.Square().Sum())}, x, 0.125)
	if len(found) != 1 || found[0] != inner {
		t.Errorf("found %d, want the sum under the logarithm alone", len(found))
	}
}

func TestAHoistedMatrixKeepsItsProducts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	x, w := Input(5), Input(5*13)
	y := Gradient(w.Matrix(13, 5).Apply(x).Sin().Sum(), x)
	hoisted, leaf, fixed := Hoist([]Value{y}, []Value{x})
	at, matrix := normals(r, x.Len()), normals(r, w.Len())
	near(t, "gradient", Eval(hoisted[0], []Value{x, leaf}, at, Eval(fixed, []Value{w}, matrix)), Eval(y, []Value{x, w}, at, matrix), 0)
	checkLanes(t, r, w, fixed)
}

func TestLongRunningSumsEqualAProductWithATriangle(t *testing.T) {
	const n = 70
	r, x, ones := rand.New(rand.NewPCG(1, 6)), Input(n), make([]float64, n*n)
	for i := range ones {
		if i%n <= i/n {
			ones[i] = 1
		}
	}
	inputs, at := []Value{x}, normals(r, n)
	all := func(sums func(Value) Value) Value {
		y := sums(x.Sin()).Cos()
		g := Gradient(y.Dot(sums(x)), x)
		factored, _ := SparseJacobian(g, x, 1e8)
		_, entries := factored.Entries(everywhere)
		return Concat(y, g, sums(x).Terms(), Jacobian(g, x).Flat(), entries)
	}
	near(t, "sums and derivatives", Eval(all(Value.CumSum), inputs, at), Eval(all(Const(ones...).Matrix(n, n).Apply), inputs, at), 1e-9)
	checkLanes(t, r, x, Gradient(x.CumSum().Sin().Sum(), x))
}

func TestSparseJacobiansSpendNothingUnderAStoppedGradient(t *testing.T) {
	const n = 5000
	x := Input(n)
	if _, ok := SparseJacobian(x.Sub(x.Largest().StopGradient()).Exp(), x, 2*n); !ok {
		t.Error("a diagonal is over the budget")
	}
}

func TestALongRecurrenceHasNoSparseJacobian(t *testing.T) {
	x, y := Input(500), Const(0)
	for i := range x.Len() {
		y = y.Add(x.Slice(i, i+1).Sin()).Tanh()
	}
	if _, ok := SparseJacobian(y, x, 1e8); ok {
		t.Error("it made a weight for each pair of steps")
	}
}

func TestBottlenecksAreSumsInManyRows(t *testing.T) {
	x := Input(200)
	sums := make([]Value, 100)
	for i := range sums {
		sums[i] = x.Slice(i, i+100).Sum()
	}
	found := Bottlenecks([]Value{x.Sub(x.Mean()), x.Exp().Sum(), Concat(sums...)}, x, 0.25)
	if len(found) != 1 || found[0] != x.Sum() {
		t.Errorf("found %d, want the sum that is taken from every element alone", len(found))
	}
}
