package series

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A date is a cell taken apart, before the order of its fields is known.
type date struct {
	fields    [3]int // year, month, day; or, if open, as written
	open      bool   // the order of the fields is the column's to decide
	dotted    bool   // written 31.01.2024
	shortYear bool   // the year has two digits
	months    int    // the length of the period, if it is a month or a quarter
	clock     time.Duration
	hasClock  bool
	zone      *time.Location // nil if none is written
}

var clockPattern = regexp.MustCompile(`(?i)^(.*?)[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)

// scanDate takes a cell apart. A bare number is a date only if trusted, that
// is, in a column that is known by its name to hold dates.
func scanDate(cell string, trusted bool) (d date, ok bool) {
	if len(cell) > 64 {
		return d, false
	}
	if strings.Contains(cell, ":") {
		match := clockPattern.FindStringSubmatch(cell)
		if match == nil || !d.setClock(match[2:]) {
			return d, false
		}
		cell = match[1]
	}
	if !d.setDay(cell) && (!trusted || !d.setNumber(cell)) {
		return d, false
	}
	_, monthFirst := d.at("mdy", 2000)
	_, dayFirst := d.at("dmy", 2000)
	_, yearFirst := d.at("ymd", 2000)
	return d, monthFirst || dayFirst || yearFirst
}

// setClock takes the hour, minute, second, fraction, half of the day and zone.
func (d *date) setClock(parts []string) bool {
	hour, minute, second := atoi(parts[0]), atoi(parts[1]), atoi(parts[2])
	if half := strings.ToUpper(parts[4]); half != "" {
		if hour > 12 {
			return false
		}
		if hour %= 12; half == "PM" {
			hour += 12
		}
	}
	if zone := strings.ReplaceAll(parts[5], ":", ""); strings.ContainsAny(zone, "+-") {
		offset := 3600*atoi(zone[1:3]) + 60*atoi(zone[3:])
		if offset >= 24*3600 {
			return false
		}
		if zone[0] == '-' {
			offset = -offset
		}
		d.zone = time.FixedZone("", offset)
	} else if zone != "" {
		d.zone = time.UTC
	}
	nanoseconds := atoi((parts[3] + "000000000")[:9])
	d.hasClock = true
	d.clock = time.Duration(3600*hour+60*minute+second)*time.Second + time.Duration(nanoseconds)
	return hour < 24 && minute < 60 && second < 60
}

// setDay reads a day, month or quarter. It goes by the cell's shape, in which
// Y stands for four digits, n for one or two, M for a month's name, and Q and P
// for the letters of 2024Q1 and 2024M01.
func (d *date) setDay(cell string) bool {
	var shapeSpace [4]byte
	var n [4]int
	shape := shapeSpace[:0]
	for rest := cell; ; {
		rest = strings.TrimLeft(rest, "-/., ")
		if rest == "" {
			break
		}
		end := 1
		for end < len(rest) && isDigit(rest[end]) == isDigit(rest[0]) && !strings.ContainsRune("-/., ", rune(rest[end])) {
			end++
		}
		kind, value := dateWord(rest[:end])
		if rest = rest[end:]; kind == 'W' {
			continue
		}
		if len(shape) == len(shapeSpace) {
			return false
		}
		n[len(shape)], shape = value, append(shape, kind)
	}
	switch string(shape) {
	case "Ynn", "YMn":
		d.fields = [3]int{n[0], n[1], n[2]}
	case "nMY", "nMn":
		d.fields = [3]int{n[2], n[1], n[0]}
	case "MnY", "Mnn":
		d.fields = [3]int{n[2], n[0], n[1]}
	case "nnY", "nnn":
		d.fields, d.open, d.dotted = [3]int{n[0], n[1], n[2]}, true, strings.Contains(cell, ".")
	case "Yn", "YM":
		d.fields, d.months = [3]int{n[0], n[1], 1}, 1
	case "nY", "MY":
		d.fields, d.months = [3]int{n[1], n[0], 1}, 1
	case "YPn":
		d.fields, d.months = [3]int{n[0], n[2], 1}, 1
	case "YQn":
		d.fields, d.months = [3]int{n[0], 3*n[2] - 2, 1}, 3
	case "QnY":
		d.fields, d.months = [3]int{n[2], 3*n[1] - 2, 1}, 3
	case "8":
		d.fields = [3]int{n[0] / 10000, n[0] / 100 % 100, n[0] % 100}
		return d.fields[0] >= 1800 && d.fields[0] < 2200
	default:
		return false
	}
	d.shortYear = !strings.Contains(string(shape), "Y")
	return len(shape) > 2 || !isNumber(cell) // 2024.1 is a number
}

// dateWord classifies a run of digits or letters; W is a weekday.
func dateWord(word string) (kind byte, value int) {
	if isDigit(word[0]) {
		return "?nn?Y???8?"[min(len(word), 9)], atoi(word)
	}
	word = strings.ToLower(word)
	switch {
	case word == "q":
		return 'Q', 0
	case word == "m":
		return 'P', 0
	case len(word) < 3:
		return '?', 0
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), word) {
			return 'M', int(month)
		}
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.HasPrefix(strings.ToLower(day.String()), word) {
			return 'W', 0
		}
	}
	return '?', 0
}

// setNumber reads a bare number by its count of whole digits: a year, a
// spreadsheet's serial day, a year and month, or Unix seconds or milliseconds.
func (d *date) setNumber(cell string) bool {
	whole, fraction, _ := strings.Cut(strings.Replace(cell, ",", ".", 1), ".")
	if strings.Trim(whole+fraction, "0123456789") != "" {
		return false
	}
	n, _ := strconv.ParseInt(whole, 10, 64)
	part, _ := strconv.ParseFloat("0."+fraction, 64)
	var t time.Time
	switch digits := len(whole); {
	case digits == 4 && part == 0:
		t = time.Date(int(n), 1, 1, 0, 0, 0, 0, time.UTC)
	case digits == 5:
		t = time.Date(1899, 12, 30+int(n), 0, 0, int(part*86400+0.5), 0, time.UTC)
	case digits == 6 && part == 0:
		d.fields = [3]int{int(n / 100), int(n % 100), 1}
		return true
	case digits == 9 || digits == 10:
		t = time.Unix(n, int64(part*1e6+0.5)*1e3).UTC()
	case digits == 12 || digits == 13:
		t = time.UnixMilli(n).UTC()
	default:
		return false
	}
	d.fields = [3]int{t.Year(), int(t.Month()), t.Day()}
	d.clock = t.Sub(t.Truncate(24 * time.Hour))
	d.hasClock = d.clock != 0
	return true
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // "" is 0
	return n
}

// at is the date's time under an order of fields, with a two-digit year in the
// century that brings it nearest to the year near. It fails on a day that the
// calendar lacks.
func (d date) at(order string, near int) (time.Time, bool) {
	year, month, day := d.fields[0], d.fields[1], d.fields[2]
	switch {
	case !d.open, order == "ymd" && d.shortYear:
	case order == "mdy":
		month, day, year = year, month, day
	case order == "dmy":
		day, year = year, day
	default:
		return time.Time{}, false
	}
	if d.shortYear {
		year = near - 50 + ((year-near+50)%100+100)%100
	}
	zone := d.zone
	if zone == nil {
		zone = time.UTC
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, zone)
	return t.Add(d.clock), t.Day() == day && int(t.Month()) == month && year > 0 && year < 10000
}

const zonelessTime = "2006-01-02T15:04:05.999999999"

// label writes a time in ISO 8601, as a bare date unless withClock.
func (d date) label(t time.Time, withClock bool) string {
	switch {
	case !withClock:
		return t.Format(time.DateOnly)
	case d.zone == nil:
		return t.Format(zonelessTime)
	}
	return t.Format(time.RFC3339Nano)
}

// ParseTime reads an ISO 8601 date or timestamp, such as a [Row.Date]. Without
// a zone it is in UTC.
func ParseTime(text string) (time.Time, error) {
	_, t, err := parseISO(text)
	return t, err
}

func parseISO(text string) (date, time.Time, error) {
	d, scanned := scanDate(strings.TrimSpace(text), false)
	t, valid := d.at(isoDates, 0)
	if !scanned || !valid || d.shortYear {
		return d, t, fmt.Errorf("%.60q is not a date; write it as 2013-01-31 or 2013-01-31T16:00:00", text)
	}
	return d, t, nil
}
