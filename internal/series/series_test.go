package series

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var ab = Format{Columns: []string{"a", "b"}}

func show(rows []Row) string {
	var parts []string
	for _, row := range rows {
		parts = append(parts, fmt.Sprint(row.Date, row.Values))
	}
	return strings.Join(parts, " ")
}

func rowsOf(s *Series) (rows []Row) {
	for i := range s.Len() {
		rows = append(rows, s.Row(i))
	}
	return rows
}

func read(text string, f Format) (*Series, error) {
	s, err := Extras{}.Read(strings.NewReader(text), "f.csv", f, Window{})
	if err == nil {
		err = s.CheckComplete()
	}
	return s, err
}

func wantRows(t *testing.T, text string, f Format, want string) {
	t.Helper()
	s, err := read(text, f)
	if err != nil {
		t.Errorf("%q: %v", text, err)
	} else if got := show(rowsOf(s)); got != want {
		t.Errorf("%q:\n got %s\nwant %s", text, got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func TestOneTableSavedManyWays(t *testing.T) {
	const clean = "date,a,b\n2024-01-02,1.5,-2\n2024-01-31,1234.25,4\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline":  strings.TrimSpace(clean),
		"BOM":               "\uFEFF" + clean,
		"UTF-16":            utf16,
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"pipes":             strings.ReplaceAll(clean, ",", " | "),
		"trailing comma":    strings.ReplaceAll(clean, "\n", ",\n"),
		"code fence":        "```csv\n" + clean + "```\n",
		"sep line":          "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"titles":            "Rates of 5\" pipes,,\n\nExported,2024-02-01\n" + clean,
		"footnotes":         clean + ",,\n  \nSource: a bank,see notes\n",
		"comment header":    "# " + clean,
		"header repeated":   "date,a,b\n2024-01-02,1.5,-2\ndate,a,b\n2024-01-31,1234.25,4\n",
		"metadata":          "Series,a,b\nUnit:,%,%\nMultiplier:,1,1\nPeriod,x,y\n2024-01-02,1.5,-2\n2024-01-31,1234.25,4\n",
		"newest first":      "date,a,b\n1/31/24,1234.25,4\n1/2/24,1.5,-2\n",
		"names":             "\" DATE\", \"B \",A\u00a0\n2024/1/2,-2,1.5\n2024/1/31,4,1234.25\n",
		"name on two lines": "\"the\nday\",a,b\n2024-01-02,1.5,-2\n2024-01-31,1234.25,4\n",
		"dates last":        "b,a,day\n4,1234.25,2024-01-31\n-2,1.5,2024-01-02\n",
		"pandas index":      ",when,a,b\n0,2024-01-02 00:00:00,1.5,-2\n1,2024-01-31 00:00:00,1234.25,4\n",
		"German":            "Datum;a;b\n02.01.2024;1,50;-2,00\n31.01.2024;1.234,25;4,00\n",
		"French":            "date;a;b\n02/01/2024;1,5;−2\n31/01/2024;1\u202f234,25;4\n",
		"Swiss":             "date;a;b\n2.1.24;1.5;-2\n31.1.24;1'234.25;4\n",
		"quoted thousands":  "date,a,b\n\"Jan 2, 2024\",15e-1,-2\n\"Wed, January 31, 2024\",\"1,234.25\",+4\n",
		"month names":       "date,a,b\n2-Jan-24,1.5,-2\n31 Jan 2024,1234.25,4\n",
		"compact dates":     ",a,b\n20240102,1.5,-2\n20240131,1234.25,4\n",
		"stray quotes":      "date,note,a,b\n2024-01-02,6\" of snow,1.5,-2\n2024-01-31,\"dry\" day,1234.25,4\n",
		"note on two lines": "date,note,a,b\n2024-01-02,\"a \"\"wet\"\",\n\nday\",1.5,-2\n2024-01-31,\"\",1234.25,4\n",
		"numeric metadata":  "id,a,b\nDecimals,2,2\nunit,m,m\n2024-01-02,1.5,-2\n2024-01-31,1234.25,4\n",
	} {
		t.Run(name, func(t *testing.T) { wantRows(t, text, ab, "2024-01-02[1.5 -2] 2024-01-31[1234.25 4]") })
	}
}

func TestDates(t *testing.T) {
	for _, c := range []struct{ key, cells, want string }{
		{"", "1/3/00;12/31/99", "1999-12-31 2000-01-03"},
		{"", "1/31/23;1/31/85;1/31/45;1/31/20", "1920-01-31 1945-01-31 1985-01-31 2023-01-31"},
		{"", "1/31/62;1/31/65", "1962-01-31 1965-01-31"},
		{"", "1/31/00;1/31/23;1/31/99;1/31/62", "1962-01-31 1999-01-31 2000-01-31 2023-01-31"},
		{"", "01.02.2024;01.03.2024", "2024-02-01 2024-03-01"},
		{"dmy", "01/02/2024;01/03/2024", "2024-02-01 2024-03-01"},
		{"mdy", "01/02/2024;01/03/2024", "2024-01-02 2024-01-03"},
		{"mdy", "01/02/2024;31/03/2024", "2024-02-01 2024-03-31"},
		{"ymd", "23-12-29;24-01-02", "2023-12-29 2024-01-02"},
		{"", "2024-02;Jan 2024;2023M12", "2023-12-01 2024-01-01 2024-02-01"},
		{"", "2024Q1;Q4 2023", "2023-10-01 2024-01-01"},
		{"%Y", "2024;2023", "2023-01-01 2024-01-01"},
		{"", "2024-01-02T01:30:00.25;2024-01-02 00:00", "2024-01-02T00:00:00 2024-01-02T01:30:00.25"},
		{"", "1/31/2024 12:05 PM;1/31/2024 12:05 AM", "2024-01-31T00:05:00 2024-01-31T12:05:00"},
		{"", "2023-10-29T02:00+01:00;2023-10-29T02:00+02:00", "2023-10-29T02:00:00+02:00 2023-10-29T02:00:00+01:00"},
	} {
		text := "date,a\n" + strings.ReplaceAll(c.cells, ";", ",1\n") + ",1\n"
		wantRows(t, text, Format{Columns: []string{"a"}, Dates: c.key}, strings.ReplaceAll(c.want, " ", "[1] ")+"[1]")
	}
}

func TestFileOrder(t *testing.T) {
	wantRows(t, "a,b\nkg,m\n3,4\nNA,NA\n1,2\n", ab, "[3 4] [NaN NaN] [1 2]")
	wantRows(t, "site,a,b\nnorth,3,4\nsouth,1,2\n", ab, "[3 4] [1 2]")
	wantRows(t, "a\n1,5\n2,5\n", Format{Columns: []string{"a"}}, "[1.5] [2.5]")
	wantRows(t, "date,a\n2024-01-02,1\n2024-01-01,2\n", Format{Columns: []string{"a"}, Dates: "none"}, "[1] [2]")
}

func TestMissingIsNeverZero(t *testing.T) {
	for _, mark := range []string{",", ",N/A", ",ND", ",.", ",-", ",nan", ",#N/A"} {
		wantRows(t, "date,a,b\n2024-01-01,0,0\n2024-01-02,1"+mark+"\n", ab, "2024-01-01[0 0] 2024-01-02[1 NaN]")
	}
}

func TestDecimalMarkIsDecidedForTheColumn(t *testing.T) {
	wantRows(t, "a;b\n1.234;1\n2,5;1\n", ab, "[1234 1] [2.5 1]")
	wantRows(t, "a;b\n1.234;1\n2.5;1\n", ab, "[1.234 1] [2.5 1]")
	wantRows(t, "a,b\n1.234,1\n", ab, "[1.234 1]")
	wantRows(t, "a;b\n1.234;1\n", Format{Columns: ab.Columns, Decimal: ","}, "[1234 1]")
	wantRows(t, "a,b\n1.234,1\n", Format{Columns: ab.Columns, Decimal: ",", Separator: ";"}, "[1.234 1]")
}

func TestRefusals(t *testing.T) {
	const head = "date,a,b\n2024-01-01,1.5,2\n"
	for text, want := range map[string]string{
		"":                               "f.csv: no header line",
		"2024-01-01,1,2\n":               "f.csv: no header line",
		"date,a,b\n":                     "f.csv: no rows of data",
		"PK\x03\x04zip":                  "neither CSV text nor an Arrow file",
		"date,a,\xf6\n":                  "f.csv:1: the header is not UTF-8",
		"Title\ndate,a,c\n1,2,3\n":       `f.csv:2: no column "b"; the header has "date", "a", "c"`,
		"date,a,b,A\n":                   `f.csv:1: two columns are named "a"`,
		head + "2024-01-02,4..1,2\n":     `f.csv:3: column "a": "4..1" is not a number`,
		head + "\r\n2024-01-02,inf,2\n":  `f.csv:4: column "a": "inf" is not a number`,
		head + "2024-01-02,1e999,2\n":    `"1e999" is not a number`,
		head + "2024-01-02,0x10,2\n":     `"0x10" is not a number`,
		head + "2024-01-02,\"1,5\",2\n":  `f.csv:3: column "a": "1,5" is not a number with "." as its decimal mark`,
		head + "2024-01-02,1,234.5,2\n":  "f.csv:3: the row has 4 cells but the header has 3",
		head + "2024-01-02,\"1,2\n3,4\n": "f.csv:3: a quote opens a cell and is not closed",
		head + "2024-01-01,1,2\n":        "f.csv:3: the date 2024-01-01 repeats line 2",
		head + "2024-02-30,1,2\n":        `f.csv:3: column "date": "2024-02-30" is not a date`,
		head + "Total,1,2\n":             `f.csv:3: column "date": "Total" is not a date`,
		head + ",1,2\n":                  `f.csv:3: column "date": "" is not a date`,
		"day,a,b\n2024-13-01,1,2\n":      `f.csv:2: column "day": "2024-13-01" is not a date`,
		"date,a,b\nmars 2024,1,2\n":      `f.csv:2: column "date": "mars 2024" is not a date`,
		"date,a,b\n2024-01-01,1,\n":      `"b" is missing from 1 of 1 rows`,
		"a,b\n4..1,\n1,2\n":              `f.csv:2: column "a": "4..1" is not a number`,
		"n,a,b\n1,1,2\nTotal,1,2\n":      `f.csv:3: "Total" is no row of data`,
		"a;b\n1.234;5\n":                 `f.csv:2: "1.234" may have decimals or thousands, and no other cell tells; set process.decimal`,
		"a,b\n\"1,234\",5\n":             "set process.decimal",

		"d,a,b\n1/1/24,1,2\n1/2/24,1,2\n":                    `f.csv:3: "1/2/24" may have the day or the month first, and no other date tells; set process.dates`,
		"d,a,b\n1/30/24,1,2\n31/1/24,1,2\n2/20/24,1,2\n":     `f.csv:3: column "d": "31/1/24" is not a date in the order "mdy"`,
		"d,a,b\n23-11-29,1,2\n23-11-30,1,2\n23-12-01,1,2\n":  "may have the year first or last",
		head + "\"" + strings.Repeat("1,2,3\n", maxLine/5+1): "f.csv:3: the row is longer than 4 MB",
	} {
		_, err := read(text, ab)
		wantError(t, err, want)
	}
}

func TestWindowAndTransform(t *testing.T) {
	const text = "date,a\n2024-01-30T23:00-05:00,1\n2024-01-31T23:00-05:00,100\n2024-02-01T00:00+00:00,10\n2024-02-02T09:00Z,-1\n"
	within := func(from, until string) (*Series, error) {
		w, err := NewWindow(from, until)
		if err != nil {
			return nil, err
		}
		return Extras{}.Read(strings.NewReader(text), "f.csv", Format{Columns: []string{"a"}, Transform: "log"}, w)
	}
	for _, until := range []string{"2024-01-31", "2024-01", "2024-01-31T23:00"} {
		s, err := within("2024-01-31", until)
		if err != nil || s.Len() != 1 || s.Values(0)[0] != math.Log(100) {
			t.Errorf("until %s: %v, %v", until, s, err)
		}
	}
	for _, c := range [][3]string{
		{"", "", `f.csv:5: column "a": -1 has no logarithm`},
		{"2025-01-01", "", "no rows from 2025-01-01; its dates run from 2024-01-30"},
		{"1/2/2024", "", "is not a date; write it as 2013-01-31"},
		{"2024-02-01", "2024-01-01", "is after the last"},
	} {
		_, err := within(c[0], c[1])
		wantError(t, err, c[2])
	}
	w, _ := NewWindow("2024-01-01", "")
	_, err := Extras{}.Read(strings.NewReader("a,b\n1,2\n"), "f.csv", ab, w)
	wantError(t, err, "no column holds dates")
}

func TestFormatCheck(t *testing.T) {
	for want, f := range map[string]Format{
		"process.transform":      {Transform: "ln"},
		"process.dates":          {Dates: "YYYY"},
		"process.dates holds %k": {Dates: "%Y %k"},
		"has no year":            {Dates: "%d/%m"},
		"a day but no month":     {Dates: "%Y-%M-%d"},
		"process.zone":           {Zone: "Berlin"},
		"process.repeats":        {Repeats: "mean"},
		"process.lines":          {Lines: []int{9, 5}},
		"process.values":         {Values: map[string]map[string]float64{"a": {"x": 1}}},
		"process.decimal":        {Decimal: ";"},
		"process.separator":      {Separator: "tab"},
		`"A " twice`:             {Columns: []string{"a", "A "}},
	} {
		wantError(t, f.Check(), want)
	}
}

func TestShortNumbersRoundAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`-?[0-9]{1,9}(\.[0-9]{0,9})?`).Draw(t, "cell")
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := parseNumber(cell, '.'); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	text.WriteString("time,a,b,c,d\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "%s,%.4f,%.4f,17.25,x\n", time.Unix(int64(60*i), 0).UTC().Format(time.DateTime), 100*math.Sin(float64(i)), math.Cos(float64(i)))
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := read(text.String(), ab); err != nil {
			b.Fatal(err)
		}
	}
}
