package series

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// FuzzRead checks that whatever is accepted is finite and in order, and reads
// the same again under the forms that were decided.
func FuzzRead(f *testing.F) {
	f.Add("date,a,b\n2024-01-02,1.5,-2\n2024-01-31T09:30+01:00,N/A,4\n")
	f.Add("Title\r\nDatum;\"A\";b\r\nUnit:;1;1\r\n31.01.24;1.234,5;4\r\n2.1.24;1;2")
	f.Add("a\tb\tdate\n1\t2\t45322\n3\t4\t2 Jan 2024\n5\t6\t2024Q3\n7\t8\t1/13/99 1:05 PM\n")
	f.Add(",0,1\n0,1.5,-2\n1,3,4\n")
	f.Fuzz(func(t *testing.T, text string) {
		checkRows := func(rows []Row) {
			for i, row := range rows {
				if !finite(row.Values) {
					t.Fatalf("line %d: %v", row.Line, row.Values)
				}
				if row.Date == "" {
					continue
				}
				if again, err := ParseTime(row.Date); err != nil || !again.Equal(row.Time) || i > 0 && !row.Time.After(rows[i-1].Time) {
					t.Fatalf("line %d: %s is out of order or does not name %v: %v", row.Line, row.Date, row.Time, err)
				}
			}
		}
		live, _ := drain(NewFeed(strings.NewReader(text), "-", ab, Window{}))
		checkRows(live)
		if s, err := read(text, ab); err == nil {
			checkRows(s.Rows)
			wantRows(t, text, s.Format, show(s.Rows))
		}
		matrix, _ := readMatrix(strings.NewReader(text), "A.csv")
		for _, row := range matrix {
			if len(row) == 0 || len(row) != len(matrix[0]) || !finite(row) {
				t.Fatalf("matrix %v", matrix)
			}
		}
	})
}
