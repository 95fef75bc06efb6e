package series

import (
	"fmt"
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
		{"fred_monthly_rates.csv", "DGS3MO", 514, 26, "1979-08-01[] 2022-05-01[]", "iso . ,"},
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
			got := fmt.Sprintln(len(s.Rows), s.LeftOut(), show([]Row{s.Rows[0], s.Rows[len(s.Rows)-1]}), s.Format.Dates, s.Format.Decimal, s.Format.Separator)
			if want := fmt.Sprintln(c.rows, c.leftOut, c.ends, c.forms); got != want {
				t.Errorf("got %swant %s", got, want)
			}
		})
	}
}
