package optimum

import "math"

// A Goal says when a row is done. The zero value asks for the minimiser, to rounding.
type Goal struct {
	// With Units, a row is done once √mean((x − x*)/Units)² is within the Tolerance.
	// An element whose unit is 0 must have stopped moving.
	Units     []float64
	Tolerance float64
	// Keep leaves a given x as it is, if it proves to be within the tolerance.
	Keep bool
	// Steps, if not 0, ends the row after so many, wherever they lead. A quadratic programme takes one.
	Steps int
	// Fresh takes a new matrix for every step.
	Fresh bool

	rough bool // a point on the way between two rows needs only to be near its minimum
}

func (g Goal) exact() bool { return g.Units == nil && g.Steps == 0 }

// The share of its residual that a matrix-free solve may leave: where a later step mends it, and at the least.
const roughLooseness, fineLooseness = 0.3, 1e-3

// looseness is how roughly a matrix-free step may be solved, given the one before.
func (g Goal) looseness(last extent, firstFall float64) float64 {
	if !g.exact() || !last.whole {
		return roughLooseness
	}
	return clip(math.Sqrt(last.fall/firstFall), fineLooseness, roughLooseness)
}

func (g Goal) manner() manner {
	if g.Steps > 0 {
		return bold
	}
	return timid
}

// usualSteps is what a row takes in a good metric.
func (g Goal) usualSteps() float64 {
	if g.exact() {
		return 6
	}
	return 2
}

// keeps reports whether the first x stays, given how far the steps have moved from it and the error that is left.
// It is unclear whether it is within the tolerance, while that error could tip the balance.
func (g Goal) keeps(moved, left float64) (kept, unclear bool) {
	kept = g.Keep && moved+left <= g.Tolerance
	return kept, g.Keep && !kept && moved <= g.Tolerance && left > moved/10
}

// keptError is that of a first x. The error that is left has a margin, and need not lie along the move.
func keptError(moved, left float64) float64 { return moved + left/8 }
