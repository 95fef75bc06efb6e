package series

import (
	"cmp"
	"slices"
	"strings"
)

// pivotYear is the middle of the years that two digits stand for when nothing
// else tells: 1950 to 2049.
const pivotYear = 2000

var fieldOrders = [...]string{"mdy", "dmy", "ymd"}

// A citation is a cell that a message may quote.
type citation struct {
	line int
	text string
}

// A fieldOrder gathers what dates such as 1/2/24 say of the order of their fields.
type fieldOrder struct {
	example citation // the first whose day and month differ, or else the latest
	telling bool     // there is such a one
	misfits [len(fieldOrders)]int
	first   [len(fieldOrders)]citation // of the misfits
}

func (o *fieldOrder) add(d date, line int, stamp string) {
	for i, order := range fieldOrders {
		if !d.fits(order) {
			if o.misfits[i]++; o.misfits[i] == 1 {
				o.first[i] = citation{line, stamp}
			}
		}
	}
	if !o.telling {
		o.example, o.telling = citation{line, stamp}, d.fields[0] != d.fields[1]
	}
}

// settleFields fixes the order of the fields: the one that fits the most dates,
// with the format's key settling a tie.
func (s *scanner) settleFields(dates []date) error {
	o := &s.fields
	monthFirst, dayFirst, yearFirst := o.misfits[0], o.misfits[1], o.misfits[2]
	switch key := slices.Index(fieldOrders[:], s.format.Dates); {
	case o.example.line == 0:
		s.format.Dates = cmp.Or(s.format.Dates, isoDates)
		return nil
	case key >= 0 && (o.misfits[key] == 0 || monthFirst > 0 && dayFirst > 0):
		return s.checkFields()
	case monthFirst < dayFirst:
		s.format.Dates = "mdy"
	case dayFirst < monthFirst, dayFirst > 0, strings.Count(strings.Fields(o.example.text)[0], ".") > 0:
		s.format.Dates = "dmy"
	default:
		return errorAt(s.name, o.example.line, `%q may have the day or the month first, and no other date tells; set process.dates = "dmy" or "mdy"`, o.example.text)
	}
	if yearFirst == 0 && isOrdered(walk(dates, "ymd")) && !isOrdered(walk(dates, s.format.Dates)) {
		return errorAt(s.name, o.example.line, `%q may have the year first or last; set process.dates = "ymd" or %q`, o.example.text, s.format.Dates)
	}
	return s.checkFields()
}

// checkFields refuses the first date that does not fit the order that has been settled.
func (s *scanner) checkFields() error {
	if key := slices.Index(fieldOrders[:], s.format.Dates); key >= 0 && s.fields.misfits[key] > 0 {
		misfit := s.fields.first[key]
		return errorAt(s.name, misfit.line, "column %s: %q is not a date in the order %q; write all dates one way, or set process.dates",
			s.timeNames(), misfit.text, s.format.Dates)
	}
	return nil
}

// walk gives each date the century that keeps it nearest to the one before.
func walk(dates []date, order string) []instant {
	times := make([]instant, len(dates))
	year := pivotYear
	for i, d := range dates {
		times[i], _ = d.at(order, year)
		year = times[i].time().Year()
	}
	return times
}

// isOrdered reports whether times only rise or only fall.
func isOrdered(times []instant) bool {
	return slices.IsSortedFunc(times, instant.compare) ||
		slices.IsSortedFunc(times, func(a, b instant) int { return b.compare(a) })
}

// nearYears gives, for each date, a year in the century that its two-digit
// year belongs to. A file in order may span any number of years, the newest
// being in 1950 to 2049; in any other file every year is in that range.
func nearYears(dates []date, order string) func(i int) int {
	var times []instant
	if slices.ContainsFunc(dates, func(d date) bool { return d.shortYear }) {
		times = walk(dates, order)
	}
	if times == nil || !isOrdered(times) {
		return func(int) int { return pivotYear }
	}
	newest := 0
	if times[0].compare(times[len(times)-1]) < 0 {
		newest = len(times) - 1
	}
	anchor, _ := dates[newest].at(order, pivotYear)
	shift := anchor.time().Year() - times[newest].time().Year()
	return func(i int) int { return times[i].time().Year() + shift }
}

// timeOf is a date's time, in the order that has been settled.
func (s *scanner) timeOf(d date, near, line int) (instant, error) {
	t, ok := d.at(s.format.Dates, near)
	if !ok {
		return t, errorAt(s.name, line, "column %s: the calendar has no such day near the year %d; write years with four digits", s.timeNames(), near)
	}
	return t, nil
}
