package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// An Axis is a label and a scale.
type Axis struct {
	Label string
	Scale Scale
	Floor float64 // if positive, the least value of a Log axis, at which smaller ones are drawn
}

// A Scale says how an axis spaces and labels its values.
type Scale int

// The scales.
const (
	Linear Scale = iota
	Log
	Dates // of Unix seconds
)

// place is a value's position along the axis.
func (a Axis) place(v float64) float64 {
	if a.Scale == Log {
		return math.Log10(max(v, a.Floor))
	}
	return v
}

// shows reports whether a value has a place. The limit keeps arithmetic on the range finite.
func (a Axis) shows(v float64) bool { return math.Abs(a.place(v)) < 1e150 }

// A span is the range of the values added to it.
type span struct {
	low, high float64
	filled    bool
}

func (s *span) add(v float64) {
	if !s.filled {
		*s = span{v, v, true}
	}
	s.low, s.high = min(s.low, v), max(s.high, v)
}

// padded widens the span by a share of its length, and gives a point some length.
func (s span) padded(share float64) (low, high float64) {
	pad := share * (s.high - s.low)
	if size := math.Abs(s.high); s.high-s.low <= max(1e-12*size, 1e-150) {
		pad = max(1e-3*size, 0.5)
	}
	return s.low - pad, s.high + pad
}

// apply sets an axis up for a span of places, with at most about `most` labels.
func (a Axis) apply(axis *plot.Axis, places span, padding float64, most int) {
	axis.Label.Text = a.Label
	axis.Min, axis.Max = places.padded(padding)
	ticks := linearTicks
	switch a.Scale {
	case Log:
		extra := max(0.03, (1-(axis.Max-axis.Min))/2) // at least a decade
		axis.Min, axis.Max, ticks = axis.Min-extra, axis.Max+extra, logTicks
	case Dates:
		ticks = dateTicks
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks(axis.Min, axis.Max, most))
}

// roundStep is the least of 1, 2, 5, 10, 20, … times a power of ten that is at least size.
func roundStep(size float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(size)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= size*(1-1e-9) {
			return factor * unit
		}
	}
	return 10 * unit
}

func linearTicks(low, high float64, most int) (ticks []plot.Tick) {
	step := roundStep((high - low) / float64(most))
	for n := math.Ceil(low / step); n*step <= high+1e-9*step; n++ {
		value := float64(int64(n)) * step // no −0
		ticks = append(ticks, plot.Tick{Value: min(value, high), Label: tickLabel(value)})
	}
	return ticks
}

func tickLabel(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 13, 64), 64) // 0.30000000000000004 is 0.3
	return shortExponent(strconv.FormatFloat(value, 'g', -1, 64))
}

// logTicks labels the powers of ten between 10^low and 10^high, and 2 and 5
// times them where there are few.
func logTicks(low, high float64, most int) (ticks []plot.Tick) {
	every := int(max(1, roundStep((high-low)/float64(most))))
	for power := int(math.Floor(low)); float64(power) <= high; power++ {
		for factor := 1; factor < 10 && (factor == 1 || high-low < 5); factor++ {
			tick := plot.Tick{Value: math.Log10(float64(factor)) + float64(power)}
			if tick.Value < low || tick.Value > high {
				continue
			}
			if factor == 1 && power%every == 0 || (factor == 2 || factor == 5) && 3*(high-low) <= float64(most) {
				if tick.Label = fmt.Sprintf("%de%d", factor, power); low > -4 && high < 6 {
					tick.Label = tickLabel(float64(factor) * math.Pow10(power))
				}
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// dateTicks labels round years, months, days or times of day, in UTC.
func dateTicks(low, high float64, most int) (ticks []plot.Tick) {
	const day, month = 86400, 30.44 * 86400
	add := func(t time.Time, layout string) bool {
		at := float64(t.Unix())
		if low <= at && at <= high {
			ticks = append(ticks, plot.Tick{Value: at, Label: t.Format(layout)})
		}
		return at <= high
	}
	gap, start := (high-low)/float64(most), time.Unix(int64(low), 0).UTC()
	if gap > 14*day {
		months, layout := 12*int(max(1, roundStep(gap/(12*month)))), "2006"
		for _, fewer := range []int{6, 3, 2, 1} {
			if float64(fewer)*month >= gap {
				months, layout = fewer, "2006-01"
			}
		}
		for m := 12 * start.Year() / months * months; add(time.Date(0, time.Month(m+1), 1, 0, 0, 0, 0, time.UTC), layout); {
			m += months
		}
		return ticks
	}
	seconds, layout := 28*day, time.DateOnly
	for _, fewer := range []int{14 * day, 7 * day, 2 * day, day, 43200, 21600, 10800, 3600, 1800, 900, 300, 60, 30, 15, 5, 1} {
		if float64(fewer) >= 1.3*gap { // these labels are wide
			seconds = fewer
		}
	}
	if seconds < 60 {
		layout = "2006-01-02\n15:04:05"
	} else if seconds < day {
		layout = "2006-01-02\n15:04"
	}
	step := time.Duration(seconds) * time.Second
	for t := start.Truncate(step); add(t, layout); {
		t = t.Add(step)
	}
	return ticks
}
