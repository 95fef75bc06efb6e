package series

import (
	"fmt"
	"slices"
	"strings"
)

// A header is a line of names, matched with the columns that a format asks for.
type header struct {
	line      int
	separator string // "" in an Arrow file
	names     []string
	columns   []int // the place of each chosen column, or -1
	time      int   // the place of the column that Format.Time names, or -1
	found     int   // how many of those places are known
	repeated  string
}

func matchHeader(names []string, f Format, line int, separator string) header {
	h := header{line: line, separator: separator, names: names, time: -1}
	places := map[string][]int{}
	for i, name := range names {
		key := foldName(name)
		if i == 0 { // numpy writes its header as a comment
			places[foldName(strings.TrimPrefix(name, "#"))] = []int{0}
			places[key] = nil
		}
		places[key] = append(places[key], i)
	}
	find := func(name string) int {
		at := places[foldName(name)]
		if len(at) == 0 {
			return -1
		}
		if h.found++; len(at) > 1 {
			h.repeated = name
		}
		return at[0]
	}
	for _, name := range f.Columns {
		h.columns = append(h.columns, find(name))
	}
	if f.Time != "" {
		h.time = find(f.Time)
	}
	return h
}

// complete reports whether the header has every column that f asks for.
func (h header) complete(f Format) bool {
	return h.names != nil && !slices.Contains(h.columns, -1) && (f.Time == "" || h.time >= 0)
}

// beats reports whether h is likelier than other to be the table's header.
func (h header) beats(other header) bool {
	if h.found != other.found {
		return h.found > other.found
	}
	return len(h.names) > len(other.names)
}

// isData reports whether the line is a row of the table: it starts with a date
// or a number, and another number follows.
func (h header) isData() bool {
	if len(h.names) == 0 {
		return false
	}
	_, dated := scanDate(h.names[0], false)
	return isNumber(h.names[0]) || dated && slices.ContainsFunc(h.names[1:], isNumber)
}

// mismatch explains what an incomplete header lacks.
func (h header) mismatch(name string, f Format) error {
	if h.names == nil {
		return fmt.Errorf("%s: no header line; the first line should name the columns %s", name, quoteAll(f.Columns))
	}
	if strings.ContainsAny(strings.Join(h.names, ""), "\x00\uFFFD") {
		return errorAt(name, h.line, "the header is not UTF-8, and lacks %s; save the file as CSV in UTF-8", quoteAll(h.missing(f)))
	}
	key := "process.columns"
	if !slices.Contains(h.columns, -1) {
		key = "process.time"
	}
	return errorAt(name, h.line, "no column %s; the header has %s; change %s", quoteAll(h.missing(f)), quoteAll(h.names), key)
}

func (h header) missing(f Format) (names []string) {
	for i, at := range h.columns {
		if at < 0 {
			names = append(names, f.Columns[i])
		}
	}
	if f.Time != "" && h.time < 0 {
		names = append(names, f.Time)
	}
	return names
}
