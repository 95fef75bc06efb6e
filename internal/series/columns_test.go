package series

import (
	"fmt"
	"strings"
	"testing"
)

func TestColumnsByPosition(t *testing.T) {
	second := Format{Columns: []string{"#2"}}
	for _, text := range []string{
		"2024-01-02,2.5,x\n2024-01-01,1.5,y\n",
		"Rates\nday,\"a\",note\n2024-01-02,2.5,x\n2024-01-01,1.5,y\n",
		"day,10,30\n2024-01-02,2.5,0\n2024-01-01,1.5,0\n",
		"2024-01-02,2.5,wet; cold\n2024-01-01,1.5,\n",
		"02.01.2024;2,5\n01.01.2024;1,5\n",
	} {
		wantRows(t, text, second, "2024-01-01[1.5] 2024-01-02[2.5]")
	}
	wantRows(t, ",0,1\n0,5,6\n1,7,8\n", second, "[5] [7]")
	wantRows(t, "  1   5\n  2   7\n", Format{Columns: second.Columns, Separator: " "}, "[5] [7]")
	wantRows(t, "a,a,b\n1,2,3\n", Format{Columns: []string{"b", "#2"}}, "[3 2]")
	_, err := read("0,1\n5,6\n", second)
	wantError(t, err, "f.csv:1: this line may be a header or a row; set process.lines")
	wantRows(t, "0,1\n5,6\n", Format{Columns: second.Columns, Lines: []int{2}}, "[6]")
	_, err = read("5\n6\n", second)
	wantError(t, err, `no line has numbers in the columns "#2"`)
}

func TestStackedHeader(t *testing.T) {
	const rows = "2023-01-02,1,2,3,4\n"
	for _, head := range []string{"Price,Close,Close,High,High\nTicker,A,B,A,B\nDate,,,,\n", ",Close,,High,\nDate,A,B,A,B\n"} {
		for _, time := range [][]string{nil, {"Date"}} {
			wantRows(t, head+rows, Format{Columns: []string{"High B", "close a"}, Time: time}, "2023-01-02[4 1]")
		}
	}
}

func TestLinesChooseATable(t *testing.T) {
	const text = "Monthly\n,a,b\n2024-01,1,2\n2024-02,3,4\n\nQuarterly\n,b,a\n2024Q1,6,5\n2024Q2,8,7\n\nOther\n,c,d\n2024Q1,0,0\n"
	within := func(lines ...int) Format { return Format{Columns: ab.Columns, Lines: lines} }
	_, err := read(text, ab)
	wantError(t, err, "f.csv:7: a second table starts here; choose one with process.lines, as in [3, 4]")
	for _, f := range []Format{within(3, 4), within(1, 6)} {
		wantRows(t, text, f, "2024-01-01[1 2] 2024-02-01[3 4]")
	}
	for _, f := range []Format{within(8, 9), within(5, 11)} {
		wantRows(t, text, f, "2024-01-01[5 6] 2024-04-01[7 8]")
	}
	_, err = read(text, within(13))
	wantError(t, err, `f.csv:12: no column "a", "b"`)

	for want, f := range map[string]Format{"f.csv:4: this row goes on": within(3, 3), "f.csv:8: this row goes on": within(9, 9), "<nil>": within(3, 4)} {
		s, err := read(text, f)
		if err != nil || !strings.HasPrefix(fmt.Sprint(s.CheckWhole()), want) {
			t.Errorf("lines %v: %v, want %s", f.Lines, err, want)
		}
	}
}

func column(cells string) string { return "a\n" + strings.ReplaceAll(cells, " ", "\n") + "\n" }

func TestCodesForGaps(t *testing.T) {
	for cells, codes := range map[string]string{
		"2.5 -200 3 -200":              "-200",
		"700 -200 2000 -200":           "-200",
		"-2.5 -9.99 3 -9.99":           "-9.99",
		"9999 1013 9999 998":           "9999",
		"1 2 999.9 -99 999.9 -99":      "999.9, -99",
		"1 2 9.96921e+36 9.96921e+36":  "9.96921e+36",
		"2.5 -200 3":                   "",
		"2.5 -217 3 -217":              "",
		"0 0 5 7":                      "",
		"-150 -200 180 -200":           "",
		"98 98.5 99.99 99.99":          "",
		"1013 999.9 1020 999.9":        "",
		"9999 9999 1 2 20000 15000 17": "",
	} {
		if _, err := read(column(cells), onlyA); codes != "" {
			wantError(t, err, "set process.missing = ["+codes+"], or []")
		} else if err != nil {
			t.Errorf("%s: %v", cells, err)
		}
	}
	with := func(missing ...string) Format {
		return Format{Columns: onlyA.Columns, Missing: append([]string{}, missing...)}
	}
	wantRows(t, column("2,5 -200,0 N.V. -200"), with("-200", "n.v."), "[2.5] [NaN] [NaN] [NaN]")
	wantRows(t, column("2 -200 3 -200"), with(), "[2] [-200] [3] [-200]")
}

func TestNamedValues(t *testing.T) {
	f := Format{Columns: []string{"sky"}, Values: map[string]map[string]float64{"Sky": {"sun": 0, "light rain": 1, "none": -1}}}
	wantRows(t, "sky,n\nSun,1\nlight  rain,2\nNA,3\nNone,4\n", f, "[0] [1] [NaN] [-1]")
	wantRows(t, "sky\nsun\nlight rain\n", f, "[0] [1]")
	_, err := read("sky\nsun\nfog\n", f)
	wantError(t, err, `f.csv:3: column "sky": "fog" is none of "light rain", "none", "sun"; add it to process.values`)
	_, err = read("sky\nfog\nsun\n", f)
	wantError(t, err, `f.csv:2: column "sky": "fog" is none of`)
}

func TestHalfWrittenLastLine(t *testing.T) {
	const whole, last = "date,a,b\n2024-01-01,1.5,2\n", "2024-01-12,12.75"
	for n := 1; n <= len(last); n++ {
		text := whole + last[:n]
		s, err := read(text, onlyA)
		if err != nil {
			t.Fatal(err)
		}
		feed := NewFeed(strings.NewReader(text), "-", onlyA, Window{})
		live, err := drain(feed)
		if s.Len() != 1 || s.Unfinished != 3 || len(live) != 1 || feed.Unfinished != 3 || err != nil {
			t.Errorf("%q: %s from the file, and %s, %v from the feed", last[:n], show(rowsOf(s)), show(live), err)
		}
	}
	wantRows(t, whole+"2024-01-12,12.7\n", onlyA, "2024-01-01[1.5]")
	// Where other rows drop their empty cells too, the last one is whole.
	wantRows(t, whole+"2024-01-02,3\n2024-01-03,4,5\n2024-01-04,6\n", ab, "2024-01-01[1.5 2] 2024-01-02[3 NaN] 2024-01-03[4 5] 2024-01-04[6 NaN]")
	wantRows(t, "date,a,\n2024-01-01,1\n2024-01-02,2", onlyA, "2024-01-01[1] 2024-01-02[2]")
}
