package main

// #include "spf.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/spf-project/spf/pkg/spf"
)

// A rowReader turns C's rows into a session's, in maps that it reuses.
type rowReader struct {
	session *spf.Session
	named   map[string]float64
	texts   map[string]string
	states  map[string][]float64
}

func newRowReader(s *spf.Session) rowReader {
	return rowReader{s, map[string]float64{}, map[string]string{}, map[string][]float64{}}
}

// borrow views C's text for the time of a call. A session keeps none of a row's.
func borrow(text *C.char) string {
	first, n := unsafe.Pointer(text), 0
	for text != nil && *(*byte)(unsafe.Add(first, n)) != 0 {
		n++
	}
	return unsafe.String((*byte)(first), n)
}

// forget drops the views of the caller's memory.
func (r *rowReader) forget() {
	clear(r.named)
	clear(r.texts)
	clear(r.states)
}

func (r *rowReader) read(given *C.spf_row) (spf.Row, error) {
	row := spf.Row{Named: r.named, Texts: r.texts, States: r.states, Date: borrow(given.date)}
	switch {
	case given.values == nil && given.count > 0, given.states == nil && given.state_count > 0:
		return row, errors.New("the row counts values or states, but they are NULL")
	case given.names == nil && given.texts != nil:
		return row, errors.New("the row has texts without names; give both")
	}
	for _, state := range unsafe.Slice(given.states, given.state_count) {
		name := borrow(state.name)
		if _, twice := r.states[name]; twice || state.values == nil {
			return row, fmt.Errorf("the measurement of %q is NULL, or the second in the row", name)
		}
		r.states[name] = numbers(state.values, state.size)
	}
	if given.names == nil {
		row.Values = numbers(given.values, given.count)
		return row, nil
	}
	return row, r.byName(given)
}

func (r *rowReader) byName(given *C.spf_row) error {
	names := unsafe.Slice(given.names, given.count)
	for i, value := range numbers(given.values, given.count) {
		name, before := borrow(names[i]), len(r.named)+len(r.texts)
		if given.texts != nil && unsafe.Slice(given.texts, given.count)[i] != nil {
			r.texts[name] = borrow(unsafe.Slice(given.texts, given.count)[i])
		} else {
			r.named[name] = value
		}
		if len(r.named)+len(r.texts) == before && r.session.Uses(name) {
			return fmt.Errorf("the row has %q twice; give it once", name)
		}
	}
	return nil
}
