package series

import (
	"cmp"
	"math"
	"time"
)

// An instant is a time in 16 bytes without a pointer. One with no zone counts as UTC.
type instant struct {
	seconds int64 // since 1970
	nanos   int32
	offset  int32 // seconds east of UTC, or noZone
}

const noZone = math.MinInt32

func (t instant) compare(u instant) int {
	if t.seconds != u.seconds {
		return cmp.Compare(t.seconds, u.seconds)
	}
	return cmp.Compare(t.nanos, u.nanos)
}

// wall is the instant's own calendar and clock, without its zone.
func (t instant) wall() instant {
	if t.offset != noZone {
		t.seconds, t.offset = t.seconds+int64(t.offset), noZone
	}
	return t
}

func (t instant) time() time.Time {
	zone := time.UTC
	if t.offset != noZone && t.offset != 0 {
		zone = time.FixedZone("", int(t.offset))
	}
	return time.Unix(t.seconds, int64(t.nanos)).In(zone)
}

// label writes the instant in ISO 8601, as a bare date unless withClock.
func (t instant) label(withClock bool) string {
	if !withClock {
		return t.time().Format(time.DateOnly)
	}
	text := t.time().Format(time.RFC3339Nano)
	if t.offset == noZone {
		return text[:len(text)-len("Z")]
	}
	return text
}

// in is the same instant on the clocks of a zone.
func (t instant) in(zone *time.Location) instant {
	_, offset := time.Unix(t.seconds, 0).In(zone).Zone()
	t.offset = int32(offset)
	return t
}

// readings returns the instants at which a zone's clocks show t. They differ in
// the hour that repeats when the clocks go back, and there is none in the hour
// that is skipped when they go forward.
func (t instant) readings(zone *time.Location) (early, late instant, ok bool) {
	const day = 24 * 3600 // more than any offset, and less than the time between two changes
	try := func(shift int64) (instant, bool) {
		offset := instant{seconds: t.seconds + shift}.in(zone).offset
		u := instant{t.seconds - int64(offset), t.nanos, offset}
		return u, u.in(zone) == u
	}
	early, hasEarly := try(-day)
	late, hasLate := try(day)
	switch {
	case !hasEarly:
		early = late
	case !hasLate:
		late = early
	}
	return early, late, hasEarly || hasLate
}
