package series

import (
	"math"
	"slices"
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

// codeText matches the numbers that publishers write for a gap: nines, a run of
// sevens or eights, a negative round hundred, and the ends of 16-bit integers.
var codeText = pattern(`^(-9|-?9[9.]*9|-?(7{3,}|8{3,})|-[1-9]00+|-?3276[78]|65535)$`)

const (
	hugeCode = 1e20 // from here on any number is like a code, as netCDF's 9.97e36 is
	maxCodes = 16   // that are kept for one column
)

// codeLike returns a number as the key would list it, if it is like a code for a gap.
func codeLike(value float64) (text string, ok bool) {
	size := math.Abs(value)
	if size >= hugeCode {
		return strconv.FormatFloat(value, 'g', -1, 64), true
	}
	if size < 9 || value > 0 && math.Mod(size, 10) < 5 { // spares most numbers the text
		return "", false
	}
	bits := 64
	if float64(float32(value)) == value {
		bits = 32
	}
	text = strconv.FormatFloat(value, 'f', -1, bits)
	return text, strings.Contains("05789", text[len(text)-1:]) && codeText().MatchString(text)
}

// A valueRange is the extent of a column, and apart from it the numbers that are like codes.
type valueRange struct {
	low, high float64
	suspects  []suspect
}

type suspect struct {
	citation
	value float64
	count int
}

func (r *valueRange) add(value float64, line int) {
	if !(value < r.low || value > r.high) {
		return
	}
	if i := slices.IndexFunc(r.suspects, func(s suspect) bool { return s.value == value }); i >= 0 {
		r.suspects[i].count++
	} else if text, ok := codeLike(value); ok && len(r.suspects) < maxCodes {
		r.suspects = append(r.suspects, suspect{citation{line, text}, value, 1})
	} else {
		r.low, r.high = min(r.low, value), max(r.high, value)
	}
}

// isCode reports whether a suspect is repeated and far outside the column: the
// only negative number, or further from the rest than they are wide and than half their size.
func (r *valueRange) isCode(s suspect) bool {
	gap := max(r.low-s.value, s.value-r.high)
	return s.count > 1 && r.low < r.high && (s.value < 0 && r.low >= 0 || gap > max(r.high-r.low, max(-r.low, r.high)/2))
}

// checkCodes refuses what is plainly a code for a gap, and lists all that there are.
func (v *valueReader) checkCodes() error {
	var codes []string
	var first suspect
	var column int
	for i := range v.ranges {
		for _, s := range v.ranges[i].suspects {
			if v.ranges[i].isCode(s) && !slices.Contains(codes, s.text) {
				if codes = append(codes, s.text); len(codes) == 1 {
					first, column = s, i
				}
			}
		}
	}
	if codes == nil {
		return nil
	}
	return errorAt(v.file, first.line, "column %q: %s stands %d times, far from the other values (%.6g to %.6g), like a code for a gap; set process.missing = [%s], or [] if it is a value",
		v.format.Columns[column], first.text, first.count, v.ranges[column].low, v.ranges[column].high, strings.Join(codes, ", "))
}
