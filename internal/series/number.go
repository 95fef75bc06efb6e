package series

import (
	"math"
	"strconv"
	"strings"
)

// isMissing reports whether a trimmed cell is a publisher's mark for no value.
func isMissing(cell string) bool {
	if len(cell) > 4 || cell != "" && isDigit(cell[len(cell)-1]) {
		return false
	}
	switch strings.ToUpper(cell) {
	case "", ".", "..", "...", "-", "--", "–", "—", ":", "NA", "N/A", "N.A.", "#N/A", "<NA>", "ND", "NAN", "NULL", "NONE":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// typographic turns the minus sign and the digit-group marks of print into ASCII.
var typographic = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")

// parseNumber reads a finite number whose decimal mark is '.' or ','. Digits
// may be grouped in threes by the other mark, a space or an apostrophe.
func parseNumber(cell string, decimal byte) (float64, bool) {
	plain := true
	for i := range len(cell) {
		switch c := cell[i]; {
		case isDigit(c), c == decimal, c == '-', c == '+', c == 'e', c == 'E':
		case c == '.', c == ',', c == ' ', c == '\'', c >= 0x80:
			plain = false
		default:
			return 0, false
		}
	}
	if !plain {
		whole, fraction, _ := strings.Cut(typographic.Replace(cell), string(decimal))
		whole, ok := ungroup(whole)
		if !ok {
			return 0, false
		}
		if cell = whole; fraction != "" {
			cell += "." + fraction
		}
	} else if decimal == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && !math.IsInf(value, 0)
}

// ungroup removes the marks between groups of three digits.
func ungroup(whole string) (string, bool) {
	digits := strings.TrimLeft(whole, "+-")
	first := strings.IndexAny(digits, "., '")
	if first < 0 {
		return whole, true
	}
	if first == 0 || first > 3 || digits[0] == '0' || (len(digits)-first)%4 != 0 {
		return "", false
	}
	for i := range len(digits) {
		if isMark := i >= first && (i-first)%4 == 0; isMark && digits[i] != digits[first] || !isMark && !isDigit(digits[i]) {
			return "", false
		}
	}
	return strings.ReplaceAll(whole, digits[first:first+1], ""), true
}

// isNumber reports whether a cell is a number in either form.
func isNumber(cell string) bool {
	_, ok := parseNumber(cell, '.')
	if !ok {
		_, ok = parseNumber(cell, ',')
	}
	return ok
}

// A decimalVote gathers what cells say of their decimal mark.
type decimalVote struct {
	point, comma int    // cells that only this mark reads
	open         string // the first cell that both read, as different numbers
	openLine     int
}

func (v *decimalVote) add(line int, cells []string) {
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		_, point := parseNumber(cell, '.')
		_, comma := parseNumber(cell, ',')
		switch {
		case point && comma && v.open == "":
			v.open, v.openLine = cell, line
		case point && !comma:
			v.point++
		case comma && !point:
			v.comma++
		}
	}
}

// winner is the mark that most cells demand, or "" if none demands one.
func (v *decimalVote) winner() string {
	switch {
	case v.comma > v.point:
		return ","
	case v.point > 0:
		return "."
	}
	return ""
}

// settle returns the decimal mark, or "" if no cell has one. The key settles
// what the cells leave open. So does a comma as the separator, since such a
// file would have had to quote its decimal commas.
func (v *decimalVote) settle(key, separator string) (mark string, ok bool) {
	switch {
	case v.winner() != "" && (key == "" || min(v.point, v.comma) == 0):
		return v.winner(), true
	case key != "" || v.open == "":
		return key, true
	case separator == "," && !strings.Contains(v.open, ","):
		return ".", true
	}
	return "", false
}
