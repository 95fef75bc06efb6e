// Package remedy lets an error say which settings its remedy speaks of, without
// knowing how its caller spells them. A command shows them as its flags.
package remedy

import "errors"

type marked struct {
	error
	settings []string
}

func (m *marked) Unwrap() error { return m.error }

// By returns err, marked with the settings that mend it.
func By(err error, settings ...string) error { return &marked{err, settings} }

// Settings returns those with which err, or an error that it wraps, was marked.
func Settings(err error) []string {
	if m := (*marked)(nil); errors.As(err, &m) {
		return m.settings
	}
	return nil
}
