// Package series reads dated rows of numbers as their publishers write them:
// whole CSV or Arrow files, live feeds, and the matrices of constants.
//
// The form of dates and of numbers is decided for whole columns, never cell by
// cell. Where the cells leave it open, a key of the [Format] settles it.
package series

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Format says which columns to read, and settles the forms that a file
// leaves open. Its fields are keys of a problem's [process] table.
type Format struct {
	Columns   []string `toml:"columns,omitempty"`
	Time      string   `toml:"time,omitempty"`      // the date column; by default the first that holds dates
	Transform string   `toml:"transform,omitempty"` // "log" or "none"
	Dates     string   `toml:"dates,omitempty"`     // "iso", "mdy", "dmy", "ymd", or "none" for file order
	Decimal   string   `toml:"decimal,omitempty"`   // "." or ","
	Separator string   `toml:"separator,omitempty"` // tried before the usual ones
}

// Values of Format.Dates that are no order of fields.
const (
	isoDates = "iso"  // every date speaks for itself, as 2024-01-31 and 31 Jan 2024 do
	noDates  = "none" // rows are taken in file order
)

// Check reports a key whose value is not allowed.
func (f Format) Check() error {
	for _, key := range []struct {
		name, value string
		allowed     []string
	}{
		{"transform", f.Transform, []string{"log", "none"}},
		{"dates", f.Dates, []string{isoDates, "mdy", "dmy", "ymd", noDates}},
		{"decimal", f.Decimal, []string{".", ","}},
	} {
		if key.value != "" && !slices.Contains(key.allowed, key.value) {
			return fmt.Errorf("process.%s is %q; use one of %s", key.name, key.value, quoteAll(key.allowed))
		}
	}
	if utf8.RuneCountInString(f.Separator) > 1 || strings.ContainsAny(f.Separator, "\"\r\n\x00\uFFFD") {
		return fmt.Errorf(`process.separator is %q; use one character, such as "," or ";" or "\t"`, f.Separator)
	}
	if f.Time != "" && f.Dates == noDates {
		return errors.New(`process.time names a date column but process.dates is "none"; remove one of them`)
	}
	seen := map[string]bool{}
	for _, name := range f.Columns {
		switch key := foldName(name); {
		case key == "":
			return errors.New("process.columns holds an empty name; name each column as the file's header does")
		case seen[key]:
			return fmt.Errorf("process.columns names %q twice; remove one", name)
		default:
			seen[key] = true
		}
	}
	return nil
}

// SameName reports whether two column names differ only in case, spacing or
// the Unicode form of their letters.
func SameName(a, b string) bool { return foldName(a) == foldName(b) }

func foldName(name string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFKC.String(name))), " ")
}

// quoteAll lists texts for a message, cutting a long list short.
func quoteAll(texts []string) string {
	const most = 16
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", text))
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(quoted, ", ")
}

// errorAt is an error at a line of a file; line 0 is an Arrow file's schema.
func errorAt(name string, line int, format string, args ...any) error {
	if line > 0 {
		name = fmt.Sprint(name, ":", line)
	}
	return fmt.Errorf("%s: %w", name, fmt.Errorf(format, args...))
}
