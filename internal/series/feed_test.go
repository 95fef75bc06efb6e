package series

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// A trickle hands out one piece for each Read, as a pipe does.
type trickle struct{ pieces []string }

func (t *trickle) Read(p []byte) (int, error) {
	if len(t.pieces) == 0 {
		return 0, io.EOF
	}
	n := copy(p, t.pieces[0])
	t.pieces = t.pieces[1:]
	return n, nil
}

func drain(feed *Feed) (rows []Row, err error) {
	for {
		row, err := feed.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
}

func TestFeedAnswersEachRowBeforeTheNextArrives(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		input := &trickle{[]string{"A,b,date" + end, "1,2,2024-01-01" + end, "3,", "4,2024-01-02" + end, "5,6,2024-01-03" + end}}
		feed := NewFeed(input, "-", ab, Window{})
		for _, want := range []struct {
			row    string
			unread int
		}{{"2024-01-01[1 2]", 3}, {"2024-01-02[3 4]", 1}, {"2024-01-03[5 6]", 0}} {
			row, err := feed.Next()
			if got := show([]Row{row}); err != nil || got != want.row || len(input.pieces) != want.unread {
				t.Fatalf("got %s, %v with %d pieces unread; want %v", got, err, len(input.pieces), want)
			}
		}
	}
}

func TestFeedTakesItsFormsFromTheTrainingFile(t *testing.T) {
	trained, err := read("d;a;b\n31/12/98;1.000,5;1\n", ab)
	if err != nil {
		t.Fatal(err)
	}
	const live = "d;a;b\n1/2/99;1.234;2\n2/2/99;-;2\n1/2/00;5;6\n1/2/01;7;8\n"
	w, _ := NewWindow("", "2000-12-31")
	feed := NewFeed(strings.NewReader(live), "-", trained.Format, w)
	rows, err := drain(feed)
	if got := show(rows); err != nil || got != "1999-02-01[1234 2] 1999-02-02[NaN 2] 2000-02-01[5 6]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFeedRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"d,a,b\n2024-01-02,1,2\n2024-01-01,1,2\n":                                 "-:3: 2024-01-01 comes after 2024-01-02, but live rows must ascend",
		"d,a,b\n2024-01-02,1,2\n2024-01-02,1,2\n":                                 "-:3: the date 2024-01-02 repeats line 2",
		"d,a,b\n1/2/2024,1,2\n1/13/2024,1,2\n":                                    "set process.dates",
		"d,a,b\n1/13/2024,1,2\n14/1/2024,1,2\n":                                   `not a date in the order "mdy"`,
		"m,a,b\nDec-23,1,2\n":                                                     `-:2: column "m" looks like time`,
		"year,a,b\n2001,1,2\n2000,1,2\n":                                          `-:3: column "year" looks like time`,
		"a,b\n" + strings.Repeat("1,2\n3,4\n", rowsForRange) + "-999,1\n-999,1\n": "set process.missing = [-999]",
		"a;b\n1.234;2\n1,5;2\n":                                                   "set process.decimal",
		"a;b\n1,5;2\n1.5;2\n":                                                     `-:3: column "a": "1.5" is not a number with ","`,
	} {
		_, err := drain(NewFeed(strings.NewReader(text), "-", ab, Window{}))
		wantError(t, err, want)
	}
}
