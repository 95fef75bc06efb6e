package series

import (
	"fmt"
	"strings"
	"time"
)

// A Window keeps the rows between two dates, both included. The zero Window
// keeps every row.
type Window struct{ from, until bound }

// A bound is one end of a window. Without a zone it is compared with a row's
// own calendar and clock, whatever zone the row is in.
type bound struct {
	text  string // "" for an open end
	time  time.Time
	zoned bool
}

// NewWindow takes ISO 8601 dates or timestamps; "" leaves that end open. As
// the upper end, a bare day, month or quarter is covered to its end.
func NewWindow(from, until string) (w Window, err error) {
	if w.from, err = newBound(from, false); err != nil {
		return w, err
	}
	if w.until, err = newBound(until, true); err != nil {
		return w, err
	}
	if from != "" && w.endsBefore(w.from.time) {
		return w, fmt.Errorf("the first date, %s, is after the last, %s; swap them", from, until)
	}
	return w, nil
}

func newBound(text string, upper bool) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	d, t, err := parseISO(text)
	if err != nil {
		return bound{}, err
	}
	if upper && !d.hasClock {
		if d.months > 0 {
			t = t.AddDate(0, d.months, 0).Add(-1)
		} else {
			t = t.AddDate(0, 0, 1).Add(-1)
		}
	}
	return bound{text, t, d.zone != nil}, nil
}

// compare is negative, zero or positive as t is before, at or after the bound.
func (b bound) compare(t time.Time) int {
	if !b.zoned {
		_, offset := t.Zone()
		t = t.Add(time.Duration(offset) * time.Second)
	}
	return t.Compare(b.time)
}

func (w Window) startsAfter(t time.Time) bool { return w.from.text != "" && w.from.compare(t) < 0 }
func (w Window) endsBefore(t time.Time) bool  { return w.until.text != "" && w.until.compare(t) > 0 }

// String describes the window, as in "from 2013-01-01 until 2014-12-31".
func (w Window) String() string {
	var parts []string
	if w.from.text != "" {
		parts = append(parts, "from "+w.from.text)
	}
	if w.until.text != "" {
		parts = append(parts, "until "+w.until.text)
	}
	return strings.Join(parts, " ")
}
