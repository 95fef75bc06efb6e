package series

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/testenv"
)

func TestPublishedFiles(t *testing.T) {
	for _, c := range []struct {
		file, column  string
		rows, leftOut int
		ends, forms   string
	}{
		{"treasury_par_yield_1990_2023.csv", "3 mo", 8507, 4, "1990-01-02[7.83] 2023-12-29[5.4]", "mdy . ,"},
		{"treasury_par_yield_2000.csv", "30 Yr", 251, 0, "2000-01-03[6.61] 2000-12-29[5.46]", "mdy . ,"},
		{"ecb_eurofxref_hist.csv", "USD", 4684, 0, "1999-01-04[1.1789] 2017-04-13[1.063]", "iso . ,"},
		{"fred_monthly_rates.csv", "DGS3MO", 514, 26, "1979-08-01[NaN] 2022-05-01[NaN]", "iso . ,"},
		{"statsmodels_macrodata.csv", "realgdp", 203, 0, "[2710.349] [12990.341]", " . ,"},
		{"seattle_weather.csv", "temp_min", 1461, 0, "2012-01-01[5] 2015-12-31[-2.1]", "iso . ,"},
		{"smard_load_daily_de.csv", "Pumpspeicher [MWh] Berechnete Auflösungen", 2556, 0, "2017-01-01[27446.25] 2023-12-31[44751]", "dmy , ;"},
		{"japan_mof_jgb.csv", "5Y", 13208, 0, "1974-09-24[8.348] 2026-04-30[1.903]", "iso . ,"},
		{"frb_h15_daily.csv", "RIFLGFCY10_N.B", 15738, 671, "1962-01-02[4.06] 2022-04-28[2.85]", "iso . ,"},
		{"frb_h15_daily.csv", "Market yield on U.S. Treasury securities at 10-year constant maturity, quoted on investment basis",
			15738, 671, "1962-01-02[4.06] 2022-04-28[2.85]", "iso . ,"},
	} {
		t.Run(c.file, func(t *testing.T) {
			s, err := ReadFile(testenv.Shared(t, "data/"+c.file), Format{Columns: []string{c.column}}, Window{})
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintln(s.Len(), len(slices.DeleteFunc(rowsOf(s), func(r Row) bool { return Complete(r.Values) })), show([]Row{s.Row(0), s.Row(s.Len() - 1)}), s.Format.Dates, s.Format.Decimal, s.Format.Separator)
			if want := fmt.Sprintln(c.rows, c.leftOut, c.ends, c.forms); got != want {
				t.Errorf("got %swant %s", got, want)
			}
		})
	}
}

func TestEveryPublishedColumnReadsWithNoKey(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data"), "*.csv"))
	if len(files) == 0 {
		t.Fatal("no files")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			lines := strings.Split(string(text), "\n")
			var columns []string
			for at, cell := range splitLine(lines[20], matrixSeparator(lines[20:21])) {
				if isNumber(cell) || isMissing(cell) {
					columns = append(columns, fmt.Sprint("#", at+1))
				}
			}
			// All of them are checked for codes, and then all but one for their order.
			for _, chosen := range [][]string{columns, columns[2:3]} {
				if _, err := ReadFile(file, Format{Columns: chosen}, Window{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
