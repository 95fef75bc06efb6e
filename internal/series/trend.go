package series

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	steadyFalls  = 3   // a column that falls this often, and never rises, falls steadily
	longestCycle = 366 // the largest number that a month, a day or an hour can be
	risesPerFall = 2   // a cycle that runs forwards has at least so many: quarters have 3
)

var (
	timeName  = pattern(`(?i)^(time|zeit|epoch|year|yr|jahr|yyyy\w*|year.?(month|mon|quarter|week))( ?[(\[].*|_[mun]?s)?$`)
	cycleName = pattern(`(?i)^(quarter|qtr|month|monat|week|day|hour|minute|period)$`)
	// timeText matches a year, a month with a number, a quarter or a week with its year, a numeric date, or a clock.
	timeText = pattern(`(?i)(^|\D)(19|20)\d\d(\D|$)` +
		`|^(\d+\W?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*\W{0,2}\d|^\d+\W?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)` +
		`|^[qwh]\d\d?\W+\d\d$|^\d\d?\W?[qw]\d\d?$|^fy\W?\d\d|^\d\d?/\d\d?$|^\d\d?[-/.]\d\d?[-/.]\d|^\d+:\d\d`)
	// sortableText matches times whose numbers run from the largest unit down.
	sortableText = pattern(`^(\d{4}(\D{1,2}\d{1,3})+\D?|\d+(:\d\d)+(\.\d{3})?)$`)
	digitRun     = pattern(`\d+`)
)

// A trend is the way that a column runs down a file without dates.
type trend struct {
	at              int
	name            string
	chosen          bool
	named           bool // as a time, or as a part of one
	cyclic          bool // it may start again, as months and clocks do
	timeLike, other int  // cells
	rises, falls    int
	unranked        int // cells that have no plain order
	last            float64
	lastText        string
	fault           citation // the first cell that fell or had no order
	above           string   // the one before it, if it fell
}

// trends watch for anything that suggests another order than the file's.
type trends []trend

func newTrends(h header) (all trends) {
	for at, name := range h.names {
		t := trend{at: at, name: h.name(at), chosen: slices.Contains(h.columns, at), cyclic: cycleName().MatchString(name), last: math.NaN()}
		if t.named = t.cyclic || timeName().MatchString(name) || dateName().MatchString(name); t.named || !t.chosen {
			all = append(all, t)
		}
	}
	return all
}

// add takes a row, and stops watching the columns that can suggest nothing any more.
func (all *trends) add(r *record) {
	for i := len(*all) - 1; i >= 0; i-- {
		t := &(*all)[i]
		if t.add(r); !t.named && t.other > t.timeLike+maxMetadata && t.rises+t.unranked > 0 {
			*all = slices.Delete(*all, i, i+1)
		}
	}
}

func (t *trend) add(r *record) {
	var text string
	value, isNumeric := r.number(t.at)
	if !isNumeric {
		if text = r.text(t.at); isMissing(text) {
			return
		}
		value, isNumeric = eitherNumber(text)
	} else if math.IsNaN(value) {
		return
	}
	if isNumeric && t.at == 0 && isTimeNumber(value) || !isNumeric && len(text) <= maxDateLength/2 && timeText().MatchString(text) {
		t.timeLike++
	} else {
		t.other++
	}
	if !isNumeric {
		value = rank(text)
		t.cyclic = t.cyclic || strings.Contains(text, ":") && value <= 24
	}
	t.cyclic = t.cyclic && value <= longestCycle
	switch {
	case math.IsNaN(value):
		t.unranked++
	case value > t.last:
		t.rises++
	case value < t.last:
		t.falls++
	}
	if t.fault.line == 0 && t.falls+t.unranked > 0 {
		if t.fault = (citation{r.line, r.text(t.at)}); t.falls > 0 {
			if t.above = t.lastText; t.above == "" {
				t.above = strconv.FormatFloat(t.last, 'f', -1, 64)
			}
		}
	}
	t.last, t.lastText = value, text
}

// isTimeNumber reports whether a number could be a year, with or without its
// parts before or after it, or a count of seconds or their thousandths since 1970.
func isTimeNumber(value float64) bool {
	digits := value
	if value < 13 { // 12.2023
		digits = math.Round(value*1e6) / 100
	}
	if digits == math.Trunc(digits) && digits < 1e8 && isLikelyYear(math.Mod(digits, 1e4)) {
		return true
	}
	for scale := 1.0; scale <= 1e10; scale *= 100 {
		if isLikelyYear(value/scale) && value == math.Trunc(value) {
			return true
		}
	}
	for value >= 1e12 {
		value /= 1000
	}
	return value >= 1e9 && value < 2.2e9
}

// rank orders text such as 2024-W03, 18:30 or March. It is NaN for any other.
func rank(text string) (value float64) {
	if kind, n := dateWord(text); (kind == 'M' || kind == 'W') && !isDigit(text[0]) {
		return float64(n)
	}
	if !sortableText().MatchString(text) {
		return math.NaN()
	}
	for i, digits := range digitRun().FindAllString(text, -1) {
		n, _ := strconv.ParseFloat(digits, 64)
		value += n / math.Pow(1000, float64(i))
	}
	return value
}

func (t *trend) looksLikeTime() bool { return t.named || t.timeLike > 0 && t.timeLike >= t.other }

// check refuses file order if a column suggests another. Until the file is
// whole, only a time that is out of order does.
func (all trends) check(file string, whole bool) error {
	for _, t := range all {
		var cause string
		switch isTime := t.looksLikeTime() && !t.chosen; {
		case whole && t.falls >= steadyFalls && t.rises+t.unranked == 0:
			cause = "falls steadily, so the newest row may be first"
		case isTime && t.fault.line > 0 && (!t.cyclic || t.unranked > 0 || whole && t.rises < risesPerFall*t.falls):
			cause = "looks like time, and does not plainly rise"
		default:
			continue
		}
		cells := fmt.Sprintf("%.60q is not read as a date", t.fault.text)
		if t.above != "" {
			cells = fmt.Sprintf("%.60q follows %.60q", t.fault.text, t.above)
		}
		return errorAt(file, t.fault.line, "column %q %s: %s; %s", t.name, cause, cells, dateRemedies(t.fault.text))
	}
	return nil
}

// rising names a column of times that bears out the file's order, if there is one.
func (all trends) rising() string {
	for _, t := range all {
		if t.looksLikeTime() && t.rises > 0 && t.fault.line == 0 {
			return t.name
		}
	}
	return ""
}
