package series

import (
	"slices"
	"time"
)

// pivotYear is the middle of the years that two digits stand for when nothing
// else tells: 1950 to 2049.
const pivotYear = 2000

// settleOrder fixes the order of the fields in dates such as 1/2/24: the one
// that fits the most records, with the format's key settling a tie.
func (s *sheet) settleOrder(records []record) error {
	misfits := map[string]int{}
	var open, differs *record
	for i := range records {
		r := &records[i]
		if !r.date.open {
			continue
		}
		open = r
		for _, order := range []string{"mdy", "dmy", "ymd"} {
			if _, ok := r.date.at(order, pivotYear); !ok {
				misfits[order]++
			}
		}
		if differs == nil && r.date.fields[0] != r.date.fields[1] {
			differs = r
		}
	}
	key := s.format.Dates
	switch {
	case open == nil:
		if key == "" {
			s.format.Dates = isoDates
		}
		return nil
	case key != "" && key != isoDates && (misfits[key] == 0 || misfits["mdy"] > 0 && misfits["dmy"] > 0):
		return nil
	case misfits["mdy"] < misfits["dmy"]:
		s.format.Dates = "mdy"
	case misfits["dmy"] < misfits["mdy"], open.date.dotted, misfits["dmy"] > 0:
		s.format.Dates = "dmy"
	default:
		if differs != nil {
			open = differs
		}
		return errorAt(s.name, open.line, `%q may have the day or the month first, and no other date tells; set process.dates = "dmy" or "mdy"`, open.stamp)
	}
	if misfits["ymd"] == 0 && isOrdered(walk(records, "ymd")) && !isOrdered(walk(records, s.format.Dates)) {
		return errorAt(s.name, open.line, `%q may have the year first or last; set process.dates = "ymd" or %q`, open.stamp, s.format.Dates)
	}
	return nil
}

// walk gives each record the century that keeps it nearest to the one before.
func walk(records []record, order string) []time.Time {
	times := make([]time.Time, len(records))
	year := pivotYear
	for i, r := range records {
		times[i], _ = r.date.at(order, year)
		year = times[i].Year()
	}
	return times
}

// isOrdered reports whether times only rise or only fall.
func isOrdered(times []time.Time) bool {
	return slices.IsSortedFunc(times, time.Time.Compare) ||
		slices.IsSortedFunc(times, func(a, b time.Time) int { return b.Compare(a) })
}

// nearYears returns, for each record, a year in the century that its two-digit
// year belongs to. A file in order may span any number of years, the newest
// being in 1950 to 2049; in any other file every year is in that range.
func nearYears(records []record, order string) []int {
	years := slices.Repeat([]int{pivotYear}, len(records))
	if !slices.ContainsFunc(records, func(r record) bool { return r.date.shortYear }) {
		return years
	}
	times := walk(records, order)
	if !isOrdered(times) {
		return years
	}
	newest := 0
	if times[0].Before(times[len(times)-1]) {
		newest = len(times) - 1
	}
	anchor, _ := records[newest].date.at(order, pivotYear)
	for i, t := range times {
		years[i] = t.Year() + anchor.Year() - times[newest].Year()
	}
	return years
}

// timeOf is a record's time, in the order that has been settled.
func (s *sheet) timeOf(r record, near int) (time.Time, error) {
	t, ok := r.date.at(s.format.Dates, near)
	if !ok {
		return t, errorAt(s.name, r.line, "column %q: %q is not a date in the order %q; write all dates one way, or set process.dates",
			s.header.names[s.time], r.stamp, s.format.Dates)
	}
	return t, nil
}
