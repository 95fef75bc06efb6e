package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextStaysText(t *testing.T) {
	rows := New(nil,
		Column{"=cmd()", Strings([]string{"+1", " @sum", `a,"b"`, "a;=b", "2020-01-02"})},
		Column{"n", Floats([]float64{-1, 1e-7, 1234567.5, 0, 1e21})})
	want := "'=cmd(),n\n'+1,-1\n' @sum,1e-07\n\"a,\"\"b\"\"\",1234567.5\n\"a;=b\",0\n2020-01-02,1e+21\n"
	if got := string(encode(t, CSV, Options{}, rows)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLabelsAreDistinctAndShortListsArePadded(t *testing.T) {
	rows := New(nil,
		Column{"t", Floats([]float64{0, 1})},
		Column{"xi", Vectors([]float64{2, 3}, 1)},
		Column{"x", Vectors([]float64{4, 5, 6, 7}, 2)},
		Column{"dx", Lists(Vectors([]float64{8, 9}, 2), []int32{0, 0, 1})})
	labels := map[string][]string{"xi": {"usd"}, "x": {"usd", "t"}, "dx": {"a", "b", "c", "d"}}
	want := "t,xi_usd,usd,x_t,a,b,c,d\n0,2,4,5,,,,\n1,3,6,7,8,9,,\n"
	if got := string(encode(t, CSV, Options{Labels: labels}, rows)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64().Draw(t, "v")
		text := string(appendCell(nil, Floats([]float64{v}), 0))
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(got) != math.Float64bits(v) {
			t.Fatalf("%v is written as %q", v, text)
		}
	})
}

func TestPreviewShowsTheFirstRowsAndNoControlCharacters(t *testing.T) {
	rows := New(nil, Column{"\x1b[2J", Vectors(make([]float64, 30*20), 20)})
	got := string(encode(t, Preview, Options{}, rows, rows))
	if strings.Count(got, "\n") != previewRows+2 || strings.Contains(got, "\x1b") || !strings.Contains(got, "60 rows of 20 columns") {
		t.Errorf("got\n%s", got)
	}
}
