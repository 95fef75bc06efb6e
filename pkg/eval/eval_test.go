package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
	"gonum.org/v1/gonum/stat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// brownian is a problem of two elements, in which ξ is two Brownian motions from 1.
func brownian(objective, decision string) *problem.Problem {
	return must(problemfile.Parse(`
time = {horizon = 1.0, steps = 10}
process = {kind = "ou", reversion = 0, mean = 0, volatility = 1, start = [1, 1]}
[objective]
`+objective+"\n[decision]\nsize = 2\n"+decision, "test", ""))
}

const quadratic = `f = "0.5 * sum((x - xi)^2)"`

func scenarios(p *problem.Problem, paths int) *process.Block {
	var b process.Block
	return must(&b, p.Generator().Fill(&b, process.Scenario, 1, 0, paths))
}

// rowsOf returns a block's rows, with the decisions x = decide(ξ), element by element.
func rowsOf(p *problem.Problem, b *process.Block, decide func(xi float64) float64) Rows {
	r := Rows{DW: slices.Clone(b.DW), Xi: slices.Clone(b.Xi)}
	kernel.Transpose(r.DW, b.DW, len(b.DW)/b.Lanes, b.Lanes)
	kernel.Transpose(r.Xi, b.Xi, len(b.Xi)/b.Lanes, b.Lanes)
	for row := range b.Lanes * (b.Steps + 1) {
		r.Path, r.T = append(r.Path, int64(row/(b.Steps+1))), append(r.T, p.Time(row%(b.Steps+1)))
		for _, xi := range r.Xi[row*p.M:][:p.D] {
			r.X = append(r.X, decide(xi))
		}
	}
	return r
}

func evaluate(p *problem.Problem, r Rows, batch int, baselines ...string) (*Result, error) {
	e := must(New(p, baselines))
	for lo := 0; lo < len(r.Path); lo += batch {
		hi := min(lo+batch, len(r.Path))
		if err := e.Add(Rows{r.Path[lo:hi], r.T[lo:hi], r.DW[lo*p.K : hi*p.K], r.Xi[lo*p.M : hi*p.M], r.X[lo*p.D : hi*p.D]}); err != nil {
			return nil, err
		}
	}
	return e.Result()
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// The optimum is ξ, and the input is ξ/2, so every score has a formula.
func TestScoresFollowTheirDefinitions(t *testing.T) {
	const paths, steps = 3000, 10
	p := brownian(quadratic, "")
	rows := rowsOf(p, scenarios(p, paths), func(xi float64) float64 { return xi / 2 })
	r := must(evaluate(p, rows, 1000, "previous", "optimum"))

	var all, last []float64
	var elements [2][]float64
	byPath := make([]float64, paths)
	for row, xi := range slices.Collect(slices.Chunk(rows.Xi, 2)) {
		if row%(steps+1) == 0 {
			continue
		}
		distance := (xi[0]*xi[0] + xi[1]*xi[1]) / 4
		all, elements = append(all, distance), [2][]float64{append(elements[0], xi[0]), append(elements[1], xi[1])}
		if byPath[row/(steps+1)] += distance / steps; row%(steps+1) == steps {
			last = append(last, distance)
		}
	}
	slices.Sort(all)
	mean, deviation := stat.MeanStdDev(byPath, nil)
	input := r.Followers[0]
	near(t, "the distance", input.Distance.Mean, mean, 1e-12)
	near(t, "its standard error", input.Distance.StdErr, deviation/math.Sqrt(paths), 1e-12)
	near(t, "the relative distance", input.RelativeDistance.Mean, mean/(stat.PopVariance(elements[0], nil)+stat.PopVariance(elements[1], nil)), 1e-12)
	near(t, "the suboptimality", input.Suboptimality.Mean, mean/2, 1e-12)
	near(t, "the regret", input.Regret.Mean, steps*mean/2, 1e-12)
	near(t, "the median", input.MedianDistance, stat.Quantile(0.5, stat.Empirical, all, nil), 0.004)
	near(t, "the 99th percentile", input.P99Distance, stat.Quantile(0.99, stat.Empirical, all, nil), 0.004)
	near(t, "the last step's distance", input.DistanceByStep[steps].Mean, stat.Mean(last, nil), 1e-12)
	// g = −ξ/2, so |E g|² = ½ and each of the N(N+1)/2 terms of the second condition is ½.
	near(t, "the first condition", input.First, 0.5, 0.1)
	near(t, "the second condition", input.Second, 0.5*p.H*p.H*steps*(steps+1)/2, 0.1)
	near(t, "the distance of previous", r.Followers[1].Distance.Mean, 2*p.H, 0.03)
	near(t, "the distance of optimum", r.Followers[2].Distance.Mean, 0, 0)
	near(t, "a sample", r.Samples[1].X[0][5], rows.X[2*(steps+1)+5], 0)
}

func TestScoresDoNotDependOnThreadsOrBatches(t *testing.T) {
	p := must(problemfile.Load("logistic"))
	rows := rowsOf(p, scenarios(p, 150), math.Tanh)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var want string
	for i, batch := range []int{len(rows.Path), 1, 97} {
		runtime.GOMAXPROCS(i + 1)
		r := must(evaluate(p, rows, batch, follower.Baselines(p)...))
		for i := range r.Followers {
			r.Followers[i].Seconds = 0
		}
		if got := fmt.Sprint(r); i == 0 {
			want = got
		} else if got != want {
			t.Errorf("%d threads and batches of %d rows give other scores", i+1, batch)
		}
	}
}

func TestExactBaselinesScoreAsTheyRun(t *testing.T) {
	p := brownian(`f = "sum(exp(x) - exp(xi)*x)"`, "start = [3, 3]")
	for _, name := range []string{follower.Previous, "psg"} {
		r := must(Compare(p, must(Baseline(name, p)), []*process.Block{scenarios(p, 20)}, name))
		for j, e := range r.Followers[0].DistanceByStep {
			near(t, fmt.Sprint(name, " at step ", j), e.Mean, r.Followers[1].DistanceByStep[j].Mean, 1e-10)
		}
	}
}

func TestUndefinedScoresAreExplained(t *testing.T) {
	for _, c := range []struct {
		objective, decision, note string
		score                     func(Scores) float64
	}{
		{`f = "sum((x - 0.3)^2)"`, "", "does not move", func(s Scores) float64 { return s.RelativeDistance.Mean }},
		{`f = "sum(x - exp(xi)*log(x))"`, "", "path 0, step 1: its decision", func(s Scores) float64 { return s.Suboptimality.Mean }},
		{quadratic, "lower = 0", "breaks the constraints", func(s Scores) float64 { return s.Seconds }},
	} {
		p := brownian(c.objective, c.decision)
		r := must(evaluate(p, rowsOf(p, scenarios(p, 5), func(float64) float64 { return -1 }), 100))
		if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, c.note) || !math.IsNaN(c.score(r.Followers[0])) {
			t.Errorf("%s: score %v, notes %q", c.objective, c.score(r.Followers[0]), notes)
		}
	}
}

func TestPathsOfUnequalLengthAreRefused(t *testing.T) {
	p := brownian(quadratic, "")
	rows := rowsOf(p, scenarios(p, 3), math.Tanh)
	rows.Path = rows.Path[:len(rows.Path)-1]
	if _, err := evaluate(p, rows, 7); err == nil || !strings.Contains(err.Error(), "path 2 has 9 steps") {
		t.Errorf("got %v", err)
	}
}

// Seen through noise of variance σ², a random walk is best followed with the Kalman gain.
func TestTuningFindsTheKalmanGain(t *testing.T) {
	spec := brownian(quadratic+"\neps = 2\nsample = '0.5 * sum((x - xi - eps)^2)'", "").Spec
	spec.Time.Steps = 400
	p := must(problem.New(spec))
	r := must(Compare(p, must(Baseline("newton", p)), []*process.Block{scenarios(p, 100)}, "psg", "psg-sampled"))
	predicted := (p.H + math.Sqrt(p.H*p.H+4*p.H)) / 2
	near(t, "psg's step", r.Followers[1].Step, 1, 1e-9)
	near(t, "psg-sampled's distance", r.Followers[2].Distance.Mean, 2*predicted/(predicted+1), 0.1)
}

func TestPatternSearchLeavesADivergentStart(t *testing.T) {
	best := patternSearch(func(at point) float64 {
		if at[0] > -3 {
			return math.NaN()
		}
		return 1 + math.Hypot(at[0]+7.25, at[1]-1.5)
	}, []point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}, 0.25)
	if best != (point{-7.25, 1.5}) {
		t.Errorf("found %v", best)
	}
}

func TestQuantilesAreCloseAtAnyScale(t *testing.T) {
	var h histogram
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float64, 1000)
	for i := range values[100:] {
		values[i] = math.Exp(100 * random.NormFloat64())
	}
	for _, v := range values {
		h.add(v)
	}
	slices.Sort(values)
	for _, q := range []float64{0.05, 0.25, 0.5, 1} {
		near(t, fmt.Sprint("quantile ", q), h.quantile(q), stat.Quantile(q, stat.Empirical, values, nil), 0.004)
	}
}
