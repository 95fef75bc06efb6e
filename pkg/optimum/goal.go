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

// looseness is how roughly a matrix-free step may be solved, given the one before.
func (g Goal) looseness(last extent, firstFall float64) float64 {
	const rough, fine = 0.3, 1e-3
	if !g.exact() || !last.whole {
		return rough
	}
	return clip(math.Sqrt(last.fall/firstFall), fine, rough)
}
