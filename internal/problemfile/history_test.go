package problemfile

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestHistoryKeepsItsRowsInOnePiece(t *testing.T) {
	const rows = maxStarts + 500
	dir, text := t.TempDir(), []byte("a\n")
	for i := range rows {
		text = fmt.Appendf(text, "%.3f\n", math.Sin(float64(i*i)))
	}
	if err := os.WriteFile(filepath.Join(dir, "a.csv"), text, 0o600); err != nil {
		t.Fatal(err)
	}
	for target, whole := range map[string]bool{"xi": false, "lag(xi)": true} {
		p, err := Parse(`time.steps = 2
			decision.size = 1
			process = {kind = "data", file = "a.csv", columns = ["a"]}
			objective.f = "sum((x - `+target+`)^2)"`, "p.toml", dir)
		if err != nil {
			t.Fatal(err)
		}
		if (p.Rows().Len() == rows) != whole {
			t.Errorf("%s keeps %d rows", target, p.Rows().Len())
		}
	}
}
