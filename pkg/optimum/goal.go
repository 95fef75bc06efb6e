package optimum

import "math"

// maxTrials bounds the evaluations of a search. Newton's method walks down
// exp(x) one unit a step, so this covers all the range of a float64.
const maxTrials = 2000

// sufficient is the share of the promised fall of f that a step must deliver. It is
// high so that a step which leaps over a hill into a deeper valley is cut short.
const sufficient = 0.2

// A goal says when a search ends. The zero value asks for full precision.
type goal struct {
	cold   bool // there is no warm start, so no shortcut is tried
	once   bool // after one accepted step
	linear bool // at the minimum of the first model, with a given gradient

	// With units, once the distance moved, in those units, is known to a tenth.
	units   []float64
	typical *curvature // a Hessian to begin with
}

// An extent is the size of a step, beside x and the distance that x has moved.
type extent struct {
	step, point float64 // squared, with the weights D
	largest     float64 // the largest ratio of an element
	norm        float64 // ‖x‖∞
	unit        float64 // ΣD: the squared size of a point of ones
}

func (s *search) measure() (e extent) {
	for i, x := range s.x {
		p, size := math.Abs(s.p[i]), math.Abs(x)
		if size > e.norm {
			e.norm = size
		}
		moved := math.Abs(x - s.origin[i])
		e.step += s.scale[i] * p * p
		least := min(s.trough[i], s.scale[i]) // next to a barrier, D alone would make any step look small
		e.point += s.scale[i]*x*x + least*moved*moved
		if 1e-5*moved > size { // an element whose minimiser is 0 has no size of its own
			size = 1e-5 * moved
		}
		e.unit += least
		if p > e.largest*size {
			e.largest = p / size
		}
	}
	return e
}

// escapes reports whether the step on trial is long in an element that no bound will stop.
func (s *search) escapes() bool {
	for i, p := range s.p {
		bound := s.upper[i]
		if p < 0 {
			bound = s.lower[i]
		}
		if math.IsInf(bound, 0) && !s.simplex && s.alpha*math.Abs(p) > 1e-4*math.Abs(s.x[i]) {
			return true
		}
	}
	return false
}

// precision is the relative size of a step that is taken without being checked, and ends the search.
const precision = 1e-13

// arrived reports whether the proposed step is the last: it is negligible, or
// steps have stopped shrinking at a size that rounding explains.
func (s *search) arrived(e extent) bool {
	if e.step <= precision*precision*e.point && e.largest <= 1e3*precision {
		return true
	}
	// The last term is for x and f both near 0, where neither shows the size of the rounding.
	floor := 1e-20*e.point + 1e-22*math.Abs(s.f) + min(1e-28*e.unit, -1e-6*min(s.firstSlope, 0))
	if s.age > 1 || s.age > 0 && s.costly() {
		floor *= 1e-5
	}
	s.rounding = -s.slope <= floor
	if s.rounding && s.caution > 0 {
		return true
	}
	if s.rounding && (s.slope >= 0 || s.steps > 0 && s.slope <= 0.8*s.lastSlope) {
		s.stalls++
		if s.slope >= 0 || s.stalls > 1 || e.largest <= 1e-9 {
			return true
		}
	}
	return s.units != nil && s.nearEnough()
}

// nearEnough reports whether the steps are shrinking fast, and the next adds little
// to the distance moved. A borrowed Hessian must first be corrected by three steps:
// where it is too steep, its own steps are small however far the minimum is.
func (s *search) nearEnough() bool {
	if s.steps == 0 || s.steps < 3 && s.age > s.steps || s.slope < 0.25*s.lastSlope {
		return false
	}
	var next, moved float64
	for i, unit := range s.units {
		p, m := s.p[i]/unit, (s.x[i]-s.origin[i])/unit
		next, moved = next+p*p, moved+m*m
	}
	return next <= 0.01*moved
}

// outworn reports whether a new Hessian is cheaper than going on with the old one.
func (s *search) outworn(e extent) bool {
	if s.rounding && s.stalls > 0 {
		return false
	}
	if s.costly() {
		return float64(s.age) > s.price || s.age > 4 && s.slope < 0.5*s.lastSlope && s.slope < s.firstSlope*math.Pow(0.3, float64(s.age))
	}
	// At the present rate, would two more steps be enough?
	rate := s.slope / s.lastSlope
	return !(e.step*rate*rate <= precision*precision*e.point && e.largest*rate <= 100*precision)
}
