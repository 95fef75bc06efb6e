package series

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"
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
	f.Add("2016-11-06,01:00,1\n2016-11-06,01:00,2\n")
	f.Add("x,a,a\ny,b,c\n202401,1,2\n202402,3,4\n")
	keyed := []Format{
		{Columns: []string{"#3"}, Time: []string{"#1", "#2"}, Zone: "America/New_York", Repeats: "last"},
		{Columns: []string{"a b"}, Dates: "%Y%m", Lines: []int{3, 5}, Missing: []string{"3"}},
		{Columns: []string{"#2"}, Dates: "excel", Lines: []int{2}},
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkRows := func(rows []Row) {
			var latest time.Time
			for i, row := range rows {
				if !finite(slices.DeleteFunc(slices.Clone(row.Values), math.IsNaN)) {
					t.Fatalf("line %d: %v", row.Line, row.Values)
				}
				if row.Date == "" {
					continue
				}
				when, err := ParseTime(row.Date)
				if err != nil || i > 0 && !when.After(latest) {
					t.Fatalf("line %d: %s does not follow %v: %v", row.Line, row.Date, latest, err)
				}
				latest = when
			}
		}
		live, _ := drain(NewFeed(strings.NewReader(text), "-", ab, Window{}))
		checkRows(live)
		if s, err := read(text, ab); err == nil {
			checkRows(rowsOf(s))
			wantRows(t, text, s.Format, show(rowsOf(s)))
		}
		for _, format := range keyed {
			if s, err := read(text, format); err == nil {
				checkRows(rowsOf(s))
			}
		}
		matrix, err := ReadMatrix(strings.NewReader(text), "A.csv")
		if err != nil {
			return
		}
		for _, row := range matrix {
			if len(row) == 0 || len(row) != len(matrix[0]) || !finite(row) {
				t.Fatalf("matrix %v", matrix)
			}
		}
	})
}
