package process

import (
	"fmt"
	"math"
	"sort"
)

// A gridded process approximates an equation in continuous time.
type gridded interface {
	// fault measures the largest error of the approximation on a grid.
	fault(grid Grid) fault
}

// A fault is an error as a share of some quantity.
type fault struct {
	share, limit float64
	aim          float64 // for the steps that are advised: below the limit, where the measure has noise
	of           string  // the quantity
}

const mostShown = 9.9 // a larger share means nothing as a number

// CheckGrid refuses the grid that p was put on if it is too coarse for p's
// equation. The error names the steps needed, if mostSteps are enough.
func CheckGrid(p Process, grid Grid, mostSteps int) error {
	g, ok := p.(gridded)
	if !ok {
		return nil
	}
	f := g.fault(grid)
	if f.share <= f.limit {
		return nil
	}
	cause := fmt.Sprintf("%s is off by %.3g%%, past the limit of %g%%", f.of, 100*f.share, 100*f.limit)
	if !(f.share <= mostShown) {
		cause = "xi strays far from its equation"
	}
	serves := func(steps int) bool { return g.fault(Grid{grid.Horizon, steps}).share <= f.aim }
	for few := grid.Steps; few < mostSteps; few *= 2 {
		if enough := min(2*few, mostSteps); serves(enough) {
			stride := max(1, int(math.Pow(10, math.Floor(math.Log10(float64(few)))-1))) // two or three digits will do
			from := few/stride + 1
			needed := stride * (from + sort.Search(enough/stride+1-from, func(i int) bool { return serves(stride * (from + i)) }))
			return fmt.Errorf("time.steps = %d is too coarse for the process: %s; set time.steps to at least %d", grid.Steps, cause, min(needed, mostSteps))
		}
	}
	return fmt.Errorf("the process is too fast for any time.steps: %s; shorten time.horizon, or check the process for a slip", cause)
}
