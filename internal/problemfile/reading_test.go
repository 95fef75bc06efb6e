package problemfile

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/series"
	"github.com/spf-project/spf/internal/testenv"
	"github.com/spf-project/spf/pkg/problem"
)

// fitFile fits a file with the given keys of [process].
func fitFile(t *testing.T, file, keys string) (*problem.Problem, error) {
	t.Helper()
	path, err := filepath.Abs(file)
	if err != nil {
		t.Fatal(err)
	}
	return loadFiles(t, "p.toml", fmt.Sprintf("time.steps = 5\ndecision.size = 1\nobjective.f = 'sum((x - xi)^2)'\n[process]\nkind = 'data'\nfile = %q\n%s\n", path, keys))
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

// Each file is fitted rightly, once each refusal on the way has been answered with the key that it names.
func TestFilesInPublishersForms(t *testing.T) {
	type step struct{ refusal, key string }
	for _, c := range []struct {
		file, columns string
		steps         []step
		pairs         int
		first         string
		transition    float64
	}{
		{"hours-as-digits.csv", `"TT_TU"`, []step{{`its layout, such as "%Y%m%d%H"`, `dates = "%Y%m%d%H"`}}, 143, "2022-12-29T00:00:00", 0.931584},
		{"mixed-periods.csv", `"ZZ99"`, []step{{"process.lines", "lines = [31, 90]"}}, 59, "2015-01-01", 0.688275},
		{"date-and-time.csv", `"CO(GT)", "T"`, []step{
			{`process.time = ["Date", "Time"]`, `time = ["Date", "Time"]`}, {"process.missing = [-200]", "missing = [-200]"},
		}, 190, "2011-05-12T18:00:00", 0.896356},
		{"two-tables.csv", `"Mkt-RF", "SMB"`, []step{{"process.lines, as in [5, 124]", "lines = [5, 124]"}, {"", `dates = "%Y%m"`}}, 119, "2010-01-01", 0.055644},
		{"clock-change.csv", `"ZONE_MW"`, []step{{"process.zone", `zone = "America/New_York"`}}, 143, "2016-11-03T01:00:00-04:00", 0.908283},
		{"stacked-header.csv", `"Close AAA", "Close BBB"`, nil, 59, "2023-01-02", 0.898126},
		{"no-header.csv", `"#2"`, []step{{"", `dates = "unix-us"`}}, 47, "2025-01-01T00:00:00", 0.811624},
		{"metadata-rows.csv", `"BBXX.D.R10"`, nil, 160, "2021-01-04", 0.867228},
	} {
		t.Run(c.file, func(t *testing.T) {
			keys := "columns = [" + c.columns + "]"
			check := func(p *problem.Problem, err error) {
				if err != nil {
					t.Fatal(err)
				}
				if got := p.Spec.Process.Transition.Data[0]; math.Abs(got-c.transition) > 5e-7 || p.Fit.Pairs != c.pairs {
					t.Errorf("with %s, the transition is %.6f: %v", keys, got, p.Fit)
				}
			}
			p, err := fitFile(t, "testdata/dates/"+c.file, keys)
			for _, s := range c.steps {
				if s.refusal == "" {
					check(p, err)
				} else {
					wantRefusal(t, err, s.refusal)
				}
				keys += "\n" + s.key
				p, err = fitFile(t, "testdata/dates/"+c.file, keys)
			}
			if check(p, err); p.Fit.First != c.first || !strings.Contains(p.Fit.String(), "in the order of") {
				t.Errorf("got %v", p.Fit)
			}
			if again := mustParse(t, Resolved(p)); !reflect.DeepEqual(again.Reading, p.Reading) {
				t.Errorf("%+v is resolved as %+v", p.Reading, again.Reading)
			}
		})
	}
	for _, c := range []struct{ file, keys, want string }{
		{"date-and-time.csv", "columns = ['T']\ndates = 'none'", "process.missing = [-200]"},
		{"stacked-header.csv", "columns = ['Close']", `add the name below it, as in "Close AAA"`},
		{"no-header.csv", "columns = ['open']", `give their positions in process.columns, as in ["#2"]`},
		{"no-header.csv", "columns = [2]", `the second column of a file is "#2"`},
		{"mixed-periods.csv", "columns = ['ZZ99']\nlines = [11]", `:31: "2015 JAN" starts a table of months below one of quarters`},
		{"float-timestamp.arrow", "columns = ['v']", `its layout, such as "%s"`},
	} {
		_, err := fitFile(t, "testdata/dates/"+c.file, c.keys)
		wantRefusal(t, err, c.want)
	}
}

func TestFilesTooShortToFit(t *testing.T) {
	for _, c := range []struct{ file, dates, want string }{
		{"pandas-period.arrow", "", "2020-01-01 [1 2 3 4]"},
		{"float-timestamp.arrow", "%s", "2023-11-14T22:13:20 [4 3 2 1]"},
		{"stray-quote.csv", "", "2024-01-01 [1 2]"},
	} {
		s, err := series.ReadFile("testdata/dates/"+c.file, series.Format{Columns: []string{"v"}, Dates: c.dates}, series.Window{})
		if err != nil {
			t.Fatal(err)
		}
		var values []float64
		for i := range s.Len() {
			values = append(values, s.Values(i)...)
		}
		if got := fmt.Sprint(s.Date(0), " ", values); got != c.want {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestNewestMonthFirst(t *testing.T) {
	file, keys := testenv.Shared(t, "cases/dates/month-year.csv"), `columns = ["3 Mo", "10 Yr"]`
	_, err := fitFile(t, file, keys)
	wantRefusal(t, err, `set process.dates to its layout, such as "%b-%y"`)
	p, err := fitFile(t, file, keys+"\ndates = '%b-%y'")
	if err != nil {
		t.Fatal(err)
	}
	if last := p.Process.Start(); !slices.Equal(last, []float64{5.44, 4.02}) {
		t.Errorf("the last row is %v", last)
	}
}

func TestReadingKeys(t *testing.T) {
	const rows = "a,sky,move\n1,sun,up\n-200,rain,up\n3,rain,down\n2,sun,down\n-200,sun,up\n5,rain,up\n4,sun,down\n9,rain,up\n7,rain,down\n8,sun,up\n"
	load := func(keys string) (*problem.Problem, error) {
		return loadFiles(t, "p.toml", strings.Replace(dataProblem, `columns = ["a"]`, keys, 1), "rows.csv", rows)
	}
	p, err := load("columns = ['a', 'sky', 'move']\nuntil = 9\nmissing = []\nvalues = {sky = ['sun', 'rain'], move = {down = -1, up = 1}}")
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Process.Start(); !slices.Equal(got, []float64{7, 1, -1}) || p.Fit.Pairs != 8 || !strings.Contains(p.Fit.String(), "in file order") {
		t.Errorf("the last row is %v: %v", got, p.Fit)
	}
	if again := mustParse(t, Resolved(p)); !reflect.DeepEqual(again.Reading, p.Reading) {
		t.Errorf("%+v is resolved as %+v", p.Reading, again.Reading)
	}
	for keys, want := range map[string]string{
		"values = ['sun']":             "p.toml:11: process.values must give each column a list or a table",
		"values = {a = ['x', 'x']}":    `lists "x" twice`,
		"values = {b = ['x']}":         `p.toml:11: process.values names the column "b"`,
		"values = {a = {x = 'y'}}":     "must give each column a list or a table",
		"missing = -200\nlines = [0]":  "p.toml:12: process.lines",
		"missing = -200\nuntil = 0":    "p.toml:12: process.until",
		"missing = -200\ntime = 'sky'": `column "sky"`,
	} {
		_, err := load("columns = ['a']\n" + keys)
		wantRefusal(t, err, want)
	}
}
