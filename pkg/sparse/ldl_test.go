package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// quasiDefinite returns a random matrix whose last third of the diagonal is negative, and its pattern.
func quasiDefinite(r *rand.Rand, n int, density float64) (*mat.Dense, *Matrix) {
	a := mat.NewDense(n, n, nil)
	var entries []Entry
	for i := range n {
		for j := range i + 1 {
			v := r.NormFloat64()
			if i == j {
				v = math.Copysign(float64(n), float64(2*n/3-i)-0.5)
			} else if r.Float64() > density {
				continue
			}
			a.Set(i, j, v)
			a.Set(j, i, v)
			if entries = append(entries, Entry{int32(i), int32(j), float64(i*n + j)}); i != j {
				entries = append(entries, Entry{int32(j), int32(i), float64(i*n + j)})
			}
		}
	}
	return a, FromEntries(n, n, entries)
}

// checkSolve checks that solve inverts the given rows and columns of a.
func checkSolve(t *testing.T, r *rand.Rand, a *mat.Dense, rows []int, solve func(v []float64)) {
	t.Helper()
	want, v := make([]float64, len(rows)), make([]float64, len(rows))
	for i := range want {
		want[i] = r.NormFloat64()
	}
	for i, row := range rows {
		for j, col := range rows {
			v[i] += a.At(row, col) * want[j]
		}
	}
	if solve(v); !floats.EqualApprox(v, want, 1e-10) {
		t.Fatalf("got %v, want %v", v, want)
	}
}

func TestAFactorSolvesItsLiveRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		n := 1 + r.IntN(90)
		a, pattern := quasiDefinite(r, n, math.Pow(r.Float64(), 3))
		f := Analyse(pattern, 0, math.Inf(1)).NewLDL()
		for range 2 {
			live, rows, negatives := make([]bool, n), []int{}, 0
			for i := range live {
				if live[i] = r.IntN(5) > 0; live[i] {
					if rows = append(rows, i); a.At(i, i) < 0 {
						negatives++
					}
				}
			}
			if got := f.Factor(a.RawMatrix().Data, make([]float64, n), live); got != negatives {
				t.Fatalf("%d negative pivots, want %d", got, negatives)
			}
			checkSolve(t, r, a, rows, func(v []float64) {
				all := make([]float64, n)
				for i, row := range rows {
					all[row] = v[i]
				}
				f.Solve(all)
				for i, row := range rows {
					v[i] = all[row]
				}
			})
		}
	}
}

func TestADenseFactorGainsAndLosesRows(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	a, _ := quasiDefinite(r, 60, 1)
	var f, restored DenseLDL
	var rows []int
	for range 500 {
		i := r.IntN(60)
		if p := slices.Index(rows, i); p >= 0 {
			f.Remove(p)
			rows = slices.Delete(rows, p, p+1)
		} else {
			rows = append(rows, i)
			var row []float64
			for _, j := range rows {
				row = append(row, a.At(i, j))
			}
			f.Append(row)
		}
		restored.Set(f.Len(), f.AppendTo(nil))
		checkSolve(t, r, a, rows, restored.Solve)
	}
}

func TestTheOrderKeepsAMeshSparse(t *testing.T) {
	const side = 60
	var entries []Entry
	for i := range int32(side * side) {
		entries = append(entries, Entry{i, i, 0})
		for _, j := range []int32{i + 1, i + side} {
			if j < side*side && (j != i+1 || j%side != 0) {
				entries = append(entries, Entry{i, j, 0}, Entry{j, i, 0})
			}
		}
	}
	pattern := FromEntries(side*side, side*side, entries)
	if a := Analyse(pattern, 0, math.Inf(1)); a.Entries > side*side*side/3 {
		t.Errorf("L has %v entries, and a band would have %d", a.Entries, side*side*side)
	}
	if Analyse(pattern, 0, 1e4) != nil {
		t.Error("the budget was not kept")
	}
}
