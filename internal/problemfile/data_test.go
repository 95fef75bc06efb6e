package problemfile

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/testenv"
	"github.com/spf-project/spf/pkg/problem"
)

func TestFitsAgreeWithNumPy(t *testing.T) {
	for _, name := range []string{"treasury", "ecb", "smard"} {
		t.Run(name, func(t *testing.T) {
			var want struct {
				File, Transform string
				Columns         []string
				Pairs           int
				First           string `json:"first_date_used"`
				Last            string `json:"last_date_used"`
				C               []float64
				F, Cov          [][]float64
				Radius          float64 `json:"spectral_radius"`
			}
			text, err := os.ReadFile(testenv.Shared(t, "data/expected/"+name+".json"))
			if err == nil {
				err = json.Unmarshal(text, &want)
			}
			if err != nil {
				t.Fatal(err)
			}
			p, err := New(problem.Spec{
				Time: problem.Time{Steps: 10}, Decision: problem.Decision{Size: 1}, Objective: problem.Objective{F: "sum((x - xi)^2)"},
				Process: problem.Process{Kind: "data", File: testenv.Shared(t, "data/"+want.File), Reading: problem.Reading{Columns: want.Columns, Transform: want.Transform}},
			})
			if err != nil {
				t.Fatal(err)
			}
			fit := p.Spec.Process
			for key, pair := range map[string][2][]float64{
				"intercept":  {fit.Intercept.Data, want.C},
				"transition": {fit.Transition.Data, slices.Concat(want.F...)},
				"covariance": {fit.Covariance.Data, slices.Concat(want.Cov...)},
				"radius":     {{p.Fit.SpectralRadius}, {want.Radius}},
			} {
				gap := floats.Distance(pair[0], pair[1], math.Inf(1)) / floats.Norm(pair[1], math.Inf(1))
				if t.Logf("%s: %.1e", key, gap); !(gap < 1e-10) {
					t.Errorf("the %s is off by %.1e", key, gap)
				}
			}
			if s := p.Fit; s.Pairs != want.Pairs || s.First != want.First || s.Last != want.Last || s.Rank != len(want.Columns) {
				t.Errorf("got %+v", *s)
			}
			checkResolved(t, p)
		})
	}
}

const dataProblem = `[time]
steps = 5
[decision]
size = 1
[objective]
f = '(x - xi["a"])^2'
[process]
kind = "data"
file = "rows.csv"
columns = ["a"]
`

// datedRows has a row for each number of days after 2020-01-01, with no value where that is negative.
func datedRows(days ...int) string {
	text := "date,a\n"
	for _, day := range days {
		value := fmt.Sprint(day * day % 17)
		if day < 0 {
			day, value = -day, "N/A"
		}
		text += time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + "," + value + "\n"
	}
	return text
}

func TestGaps(t *testing.T) {
	for name, c := range map[string]struct {
		days    []int
		breaks  []int
		summary string
	}{
		"14 days are no gap":  {[]int{0, 1, 2, 16, 17, 18}, []int{}, "6 rows used (2020-01-01 to 2020-01-19), 0 left out, in the order of \"date\";"},
		"15 days are":         {[]int{0, 1, 2, 17, 18, 19}, []int{3}, "long gaps skipped: 1"},
		"5 months are no gap": {[]int{0, 30, 60, 210, 240, 391, 421}, []int{5}, "7 rows used"},
		"pair, then drop":     {[]int{0, 1, 2, -3, 4, -5, 6, 7, -8}, []int{3}, "5 rows used (2020-01-01 to 2020-01-08), 4 left out"},
	} {
		p, err := loadFiles(t, "p.toml", dataProblem, "rows.csv", datedRows(c.days...))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		rows := p.Rows()
		if !slices.Equal(rows.Breaks, c.breaks) || !strings.Contains(p.Fit.String(), c.summary) {
			t.Errorf("%s: breaks at %v; %v", name, rows.Breaks, p.Fit)
		}
		if p.H != 1 || !slices.Equal(p.Process.Start(), rows.Row(rows.Len()-1)) {
			t.Errorf("%s: h is %v and the start %v", name, p.H, p.Process.Start())
		}
		if again := mustParse(t, Resolved(p)); !reflect.DeepEqual(again.Rows(), rows) || !reflect.DeepEqual(again.Reading, p.Reading) {
			t.Errorf("%s: the resolved problem has the rows %v", name, again.Rows())
		}
	}
}

func TestDataFaults(t *testing.T) {
	good := datedRows(0, 1, 2, 3, 4, 5)
	for _, c := range []struct{ problem, rows, want string }{
		{dataProblem + "until = 2020-01-03", good, "at least 4 complete rows"},
		{dataProblem + "until = '3/1/2020'", good, "p.toml:11: process.until"},
		{dataProblem + "transform = 'log'", good, "rows.csv:2:"},
		{dataProblem, datedRows(1), "there are 0 pairs"},
		{dataProblem, good + "2020-02-01,4..1\n", "rows.csv:8:"},
		{strings.Replace(dataProblem, "rows.csv", "other.csv", 1), good, "p.toml:9: process.file"},
		{strings.Replace(dataProblem, "steps", "horizon = 1\nsteps", 1), good, "p.toml:2: time.horizon does not apply"},
	} {
		if _, err := loadFiles(t, "p.toml", c.problem, "rows.csv", c.rows); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
