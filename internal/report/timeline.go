package report

import (
	"fmt"
	"slices"

	"github.com/spf-project/spf/internal/series"
	"github.com/spf-project/spf/internal/table"
)

// mostPoints is about how many points a curve can show across a panel.
const mostPoints = 200

// A timeline is when the steps 0..N happen.
type timeline struct {
	Times []float64 // tⱼ
	Dates []string  // in ISO 8601, for observed rows; else nil
}

// axis returns each step's place along an axis of dates if there are any, and of t if not.
func (t timeline) axis() (Axis, []float64) {
	seconds := make([]float64, len(t.Dates))
	for j, date := range t.Dates {
		at, err := series.ParseTime(date)
		if err != nil {
			return Axis{Label: "time t"}, t.Times // the stream's author uses the column for something else
		}
		seconds[j] = float64(at.Unix()) + float64(at.Nanosecond())/1e9
	}
	if t.Dates == nil {
		return Axis{Label: "time t"}, t.Times
	}
	return Axis{Label: "date", Scale: Dates}, seconds
}

// extent describes the paths, as in "1000 paths of 40 steps".
func (t timeline) extent(paths int) string {
	text := count(paths, "path") + " of " + count(len(t.Times)-1, "step")
	if t.Dates != nil {
		text += table.Printable(fmt.Sprintf(", %.40s to %.40s", t.Dates[0], t.Dates[len(t.Dates)-1]))
	}
	return text
}

// columns returns step, t and time, with each step's value in `copies` consecutive rows.
func (t timeline) columns(copies int) []table.Column {
	steps := make([]int64, len(t.Times))
	for j := range steps {
		steps[j] = int64(j)
	}
	columns := []table.Column{
		{Name: "step", Values: table.Ints(repeatEach(steps, copies))},
		{Name: "t", Values: table.Floats(repeatEach(t.Times, copies))},
	}
	if t.Dates != nil {
		columns = append(columns, table.Column{Name: "time", Values: table.Strings(repeatEach(t.Dates, copies))})
	}
	return columns
}

func repeatEach[T any](values []T, copies int) []T {
	repeated := make([]T, len(values)*copies)
	for i := range repeated {
		repeated[i] = values[i/copies]
	}
	return repeated
}

// binSize is how many of n steps one point of a curve stands for.
func binSize(n int) int { return max(1, (n+mostPoints-1)/mostPoints) }

// binned adds to a title how many steps its points are the means of.
func binned(title string, size int) string {
	if size == 1 {
		return title
	}
	return fmt.Sprintf("%s, means of %d steps", title, size)
}

// binMeans returns the mean of each run of `size` values.
func binMeans(values []float64, size int) (means []float64) {
	for bin := range slices.Chunk(values, size) {
		sum := 0.0
		for _, v := range bin {
			sum += v
		}
		means = append(means, sum/float64(len(bin)))
	}
	return means
}

// extremes thins a curve to the lowest and highest point of each bin, so that no spike is lost.
func extremes(x, y []float64) (keptX, keptY []float64) {
	size := binSize(len(y) / 2)
	for start := 0; start < len(y); start += size {
		low, high := start, start
		for i := start; i < min(start+size, len(y)); i++ {
			if y[i] < y[low] {
				low = i
			}
			if y[i] > y[high] {
				high = i
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high)}) {
			keptX, keptY = append(keptX, x[i]), append(keptY, y[i])
		}
	}
	return keptX, keptY
}
