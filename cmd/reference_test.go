//go:build unix

package cmd_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/testenv"
)

// These tests hold the exact solver, run as users run it, to answers that come from elsewhere.

// csvNumbers parses the rows under a header, from a column on.
func (f folder) csvNumbers(text string, from int) (rows [][]float64) {
	f.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	f.check(err)
	for _, record := range records[1:] {
		row := make([]float64, len(record)-from)
		for i := range row {
			row[i], err = strconv.ParseFloat(record[from+i], 64)
			f.check(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// optimum returns the named columns at the optimum of what spf-gen gives, without path and step.
func (f folder) optimum(gen, columns string) [][]float64 {
	f.Helper()
	text := f.run("spf-gen " + gen + " | spf-sim --follower optimum --format csv --columns " + columns)
	if strings.HasPrefix(text, "path,step,time,") {
		return f.csvNumbers(text, 3)
	}
	return f.csvNumbers(text, 2)
}

// grid copies a power grid into the folder, and returns its problem, cut to one short step, with the cost as an output.
func (f folder) grid(name string) string {
	f.Helper()
	f.check(os.CopyFS(f.dir, os.DirFS(testenv.Shared(f.T, "problems/"+name))))
	text, err := os.ReadFile(filepath.Join(f.dir, "problem.toml"))
	f.check(err)
	short := strings.NewReplacer("horizon = 4.0", "horizon = 0.001", "steps = 48", "steps = 1").Replace(string(text))
	return short + "\n[outputs]\ncost = 'sum(c2*pg^2 + c1*pg + c0)'\n"
}

func TestGridsGiveThePublishedOptima(t *testing.T) {
	// The AC optima in $/h of PGLib-OPF v23.07's case30_as, case118_ieee and case500_goc.
	for name, published := range map[string]string{"grid-30": "8.0313e+02", "grid-118": "9.7214e+04", "grid-500": "4.5495e+05"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "grid-500" {
				testenv.Slow(t)
			}
			f := newFolder(t)
			f.write("p.toml", f.grid(name))
			if cost := f.optimum("p.toml --paths 1", "cost")[0][0]; fmt.Sprintf("%.4e", cost) != published {
				t.Errorf("the cost is %v, want %s", cost, published)
			}
		})
	}
}

// checkDual compares the output price with central differences of the output cost, as a number is added in the place of SHIFT.
func (f folder) checkDual(name, problem string) (prices []float64) {
	f.Helper()
	const h = 1e-5
	solve := func(shift float64) [][]float64 {
		f.write("p.toml", strings.ReplaceAll(problem, "SHIFT", fmt.Sprintf("(%g)", shift)))
		return f.optimum("p.toml --paths 1", "cost,price")
	}
	below, above := solve(-h), solve(h)
	for j, row := range solve(0) {
		if want := (above[j][0] - below[j][0]) / (2 * h); !(math.Abs(row[1]-want) <= 1e-5*(1+math.Abs(want))) {
			f.Errorf("%s, step %d: the dual is %v, but the cost rises by %v", name, j, row[1], want)
		}
		prices = append(prices, row[1])
	}
	return prices
}

func TestDualsAreTheSlopesOfTheLeastCost(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for _, constraint := range []string{
		"sum(x) == 1 + SHIFT",
		"1 == sum(x) + SHIFT",
		"sum(x^2) <= 1 + SHIFT",
		"x[0] - x[1] >= 0.1 + SHIFT",
		"-0.7 + SHIFT <= x[0] + x[2] <= 0.4 + SHIFT",
		"sum(abs(x)) <= 1.3 + SHIFT",
		"2*abs(x[1]) <= 1 + SHIFT",
	} {
		prices := f.checkDual(constraint, `
time = {horizon = 6, steps = 6}
decision = {size = 3, lower = -0.9}
define.loss = "sum(sqrt(1 + (x - (t - 3)*[0.5, 0.9, 0.2])^2)) + 0.1*sum(x^2)"
objective.f = "loss"
outputs = {cost = "loss", price = "dual(c)"}
constraints.c = "`+constraint+`"`)
		if !slices.ContainsFunc(prices, func(price float64) bool { return math.Abs(price) > 0.01 }) {
			t.Errorf("%s never binds", constraint)
		}
	}
}

func TestAGridsPricesAreTheSlopesOfItsCost(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	grid := f.grid("grid-30")
	for _, bus := range []int{1, 17, 29} {
		load := slices.Repeat([]string{"0"}, 30)
		load[bus] = "1"
		problem := strings.Replace(grid, "transpose(To)*pt", "transpose(To)*pt + SHIFT*["+strings.Join(load, ", ")+"]", 1)
		if prices := f.checkDual(fmt.Sprint("bus ", bus), problem+fmt.Sprintf("price = 'dual(active)[%d]'\n", bus)); !(prices[0] > 100) {
			t.Errorf("power at bus %d costs %v", bus, prices[0])
		}
	}
}

func TestAFundLeavesUntradedPositionsAsTheyWere(t *testing.T) {
	t.Parallel()
	const dust, days = 1e-10, 4684
	rows := newFolder(t).optimum(fmt.Sprintf("'%s' --observed '%s'",
		testenv.Shared(t, "problems/fx-fund.toml"), testenv.Shared(t, "data/ecb_eurofxref_hist.csv")), "x")
	if len(rows) != days {
		t.Fatalf("%d of %d days came", len(rows), days)
	}
	var held, crumbs int // held counts only positions that nothing but the fee keeps still
	for j, x := range rows[1:] {
		for i, position := range x {
			switch trade := math.Abs(position - rows[j][i]); {
			case trade == 0 && position != 0 && math.Abs(position) != 0.5:
				held++
			case trade > 0 && trade < dust:
				crumbs++
			}
		}
		if math.Abs(floats.Sum(x)) > dust || floats.Norm(x, 1) > 1.5+dust || math.Abs(x[4]+x[5]) > 0.3+dust || floats.Norm(x, math.Inf(1)) > 0.5 {
			t.Fatalf("step %d breaks a limit: %v", j+1, x)
		}
	}
	if crumbs > 0 || held < days {
		t.Errorf("%d positions were held exactly, and %d moved by under %g", held, crumbs, dust)
	}
}

// refitRain fits rain-window.toml's logistic regression to the 1,000 days up to a row, by Newton's method from zero.
func refitRain(days [][]float64, last int) ([]float64, error) {
	const window, ridge, d = 1000, 1e-3, 9
	centre := []float64{50.79, 39.31, 1017, 11.6, 7.311, 14.6, 62.1, 42.01}
	spread := []float64{21.41, 20.24, 61.27, 3.885, 3.826, 5.399, 22.39, 20.77}
	x, a := mat.NewVecDense(d, nil), mat.NewVecDense(d, slices.Repeat([]float64{1}, d))
	for range 25 {
		gradient, hessian := mat.NewVecDense(d, nil), mat.NewSymDense(d, nil)
		gradient.ScaleVec(ridge, x)
		for i := range d {
			hessian.SetSym(i, i, ridge)
		}
		for back := range window {
			day := days[max(last-back, 0)]
			for i := range centre {
				a.SetVec(i+1, (day[i]-centre[i])/spread[i])
			}
			chance := 1 / (1 + math.Exp(-mat.Dot(a, x)))
			gradient.AddScaledVec(gradient, (chance-day[d-1])/window, a)
			hessian.SymRankOne(hessian, chance*(1-chance)/window, a)
		}
		var step mat.VecDense
		if err := step.SolveVec(hessian, gradient); err != nil {
			return nil, err
		}
		x.SubVec(x, &step)
	}
	return x.RawVector().Data, nil
}

func TestARollingFitIsAPlainRefitFromAnyRow(t *testing.T) {
	t.Parallel()
	const rows = 4
	f := newFolder(t)
	problem, data := testenv.Shared(t, "problems/rain-window.toml"), testenv.Shared(t, "data/nebraska_weather.csv")
	text, err := os.ReadFile(data)
	f.check(err)
	days := f.csvNumbers(string(text), 0)
	for _, from := range []int{1, 2, 400, 999, 10896, len(days) - rows + 1} {
		fits := f.optimum(fmt.Sprintf("'%s' --observed '%s' --from %d --until %d", problem, data, from, from+rows-1), "x")
		if len(fits) != rows {
			t.Fatalf("from row %d, %d rows came", from, len(fits))
		}
		for j, x := range fits {
			want, err := refitRain(days, from-1+j)
			if f.check(err); !floats.EqualApprox(x, want, 1e-8) {
				t.Errorf("from row %d, step %d:\n got %v\nwant %v", from, j, x, want)
			}
		}
	}
}

func TestAWeightedKinkIsAConvexLimit(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for _, constraint := range []string{ // each holds x within 0.2 of 2
		"0.5*abs(x - 2) <= 0.1", "abs(x - 2) + 1 <= 1.2", "-3*max(x - 2, 2 - x) >= -0.6", "2*min(x - 2, 2 - x) >= -0.4",
		"2*max(abs(x - 2), 0.1) <= 0.4", "matrix([2, 0, 0, 2, 1, 1], 3, 2)*abs(x - 2) <= [0.4, 0.4, 9]",
	} {
		f.write("p.toml", `
time = {horizon = 1, steps = 10}
decision.size = 2
objective.f = "sum((x - xi)^2)"
process = {kind = "ou", reversion = 1, mean = [2, 2], volatility = 1}
constraints.c = "`+constraint+`"`)
		for _, row := range f.optimum("p.toml --paths 20", "xi,x 2> notes") {
			if want := min(max(row[0], 1.8), 2.2); !(math.Abs(row[2]-want) < 1e-10) {
				t.Fatalf("%s: x is %v, want %v", constraint, row[2], want)
			}
		}
		if notes := f.run("cat notes"); notes != "" {
			t.Errorf("%s: %s", constraint, notes)
		}
	}
}
