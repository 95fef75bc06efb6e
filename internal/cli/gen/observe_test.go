package gen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/series"
)

func TestIncompleteRowsAreKeptOrCounted(t *testing.T) {
	const text = "a,b\n1,2\n3,\n5,6\n"
	format := series.Format{Columns: []string{"a", "b"}}
	for keep, want := range map[bool]string{false: "[[1 2] [5 6]] 1", true: "[[1 2] [3 NaN] [5 6]] 0"} {
		whole, err := record(strings.NewReader(text), "f.csv", format, series.Window{}, keep)
		if err != nil {
			t.Fatal(err)
		}
		for _, rows := range []source{whole, follow(series.NewFeed(strings.NewReader(text), "-", format, series.Window{}), keep, nil)} {
			var values [][]float64
			for row, err := rows.Next(); err == nil; row, err = rows.Next() {
				values = append(values, row.Values)
			}
			if got := fmt.Sprint(values, rows.Tally().leftOut); got != want {
				t.Errorf("%T: got %s, want %s", rows, got, want)
			}
		}
	}
}
