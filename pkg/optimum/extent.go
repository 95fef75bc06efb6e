package optimum

import (
	"math"

	"github.com/spf-project/spf/internal/kernel"
)

// An extent is the size of a step, beside z and the distance that z has moved.
type extent struct {
	length, held, moved float64 // Σh·Δ², Σh·z², and the same for the distance moved
	span                float64 // held + moved; beside general rows, at least what rounding leaves of a z that is 0
	fall                float64 // of the merit, to first order
	noise               float64 // what of that the merit can't show
	units               float64 // its size in the goal's units
	plain               float64 // the same before secants corrected it; after conjugate gradients, of the diagonal's step from where they stopped
	largest             float64 // the largest ratio of an element to its own size; 0 where precision is coarse
	whole               bool    // it is a full, undamped step, from which a rate can be taken
	corrected           bool    // by secants
}

// A scales holds the scratch space and the kernels of weighted sums over the variables and the rows.
type scales struct {
	products    [2]kernel.Routine[float64]
	weighted    []float64
	difference  []float64
	unitWeights []float64 // 1/unit², and 0 for the helpers
}

func newScales(n, m int) (s scales) {
	for i, length := range [...]int{n, m} {
		s.products[i] = kernel.Map[float64](kernel.Mul, []kernel.Axis{{N: length, Stride: [kernel.Operands]int{1, 1, 1}}})
	}
	s.weighted, s.difference, s.unitWeights = kernel.Aligned[float64](max(n, m)), kernel.Aligned[float64](max(n, m)), kernel.Aligned[float64](n)
	return s
}

// The two kinds of node, for scales.square.
const (
	overVariables = iota
	overRows
)

// square is Σ weightᵢ·vᵢ².
func (s *scales) square(kind int, weights, v []float64) float64 {
	if len(v) == 0 {
		return 0
	}
	s.products[kind].Run(&s.weighted[0], &weights[0], &v[0], nil)
	return kernel.Inner(v, s.weighted)
}

// minus returns a − b in scratch space.
func (s *scales) minus(a, b []float64) []float64 { return subtract(s.difference, a, b) }

// subtract returns a − b, in dst if that has room.
func subtract(dst, a, b []float64) []float64 {
	dst = append(dst[:0], a...)
	kernel.AddScaled(dst, -1, b)
	return dst
}

// measure sizes the step, and reports whether it goes downhill.
func (s *Solver) measure() bool {
	h, z := s.path.stiffness, s.at.position[:s.n]
	e := extent{whole: true, corrected: s.correct(), held: s.held, length: s.square(overVariables, h, s.move)}
	e.moved, e.fall = s.square(overVariables, h, s.minus(z, s.origin)), -kernel.Inner(s.move, s.at.gradient)
	e.span = e.held + e.moved
	if least := roundingShare * s.path.energy; s.m > 0 && e.span < least && !s.exceeds(s.at, spent) {
		e.span = least
	}
	if s.precision() == precision {
		e.largest = s.largestShare()
	}
	fall, noise := s.weighRows()
	e.fall, e.noise = e.fall+fall, noise
	e.fall -= s.costRise(s.to.position)
	e.noise += roundingShare * (e.span + math.Abs(s.at.f[0]))
	if s.goal.Units != nil {
		s.weighUnits(e)
		e.units = s.inUnits(s.move)
		if e.plain = e.units; e.corrected {
			e.plain = s.inUnits(s.lastPlain[:s.n])
		} else if s.products() {
			e.plain = s.inUnits(s.preconditioned[:s.n])
		}
	}
	s.step = e
	return e.fall >= -e.noise || e.length <= stalled*stalled*e.span
}

// weighRows sets the general rows' penalties by Powell's rule. It returns their share of the step's fall, and of its noise.
func (s *Solver) weighRows() (fall, noise float64) {
	forces := s.to.force[s.n:]
	rows := func(v []float64) []float64 { return v[s.n:][:len(forces)] }
	penalties, shift, from, here, there := rows(s.penalties), rows(s.path.shift), rows(s.at.force), rows(s.at.position), rows(s.to.position)
	for i, y := range forces {
		if y == 0 && from[i] == 0 {
			continue
		}
		least, give := 2*math.Abs(y), shift[i]*(from[i]-y) // how far δ leaves the row from its place
		above := penalties[i] - least
		penalty := least + (above+math.Abs(above))/4
		if s.caps != nil {
			penalty = min(penalty, s.caps[s.n+i])
		}
		penalties[i] = penalty
		fall += from[i] * (there[i] + give - here[i])
		noise += (2*penalty + math.Abs(from[i])) * math.Abs(give)
	}
	return fall, noise
}

// largestShare is the largest ratio of an element's step to its own size.
func (s *Solver) largestShare() (largest float64) {
	const leastSize = 1e-5 // of the distance moved: an element whose minimiser is 0 has no size of its own
	for j, z := range s.at.position[:s.n] {
		size := math.Abs(z)
		if moved := leastSize * math.Abs(z-s.origin[j]); moved > size {
			size = moved
		}
		if move := math.Abs(s.move[j]); move > largest*size {
			largest = move / size
		}
	}
	return largest
}

// weighUnits sets the weights of the goal's units, when the row's move has outgrown them. An element whose
// unit is mere rounding beside that move never moved. It gets a small share of the move, in the metric, and so is solved nearly exactly.
func (s *Solver) weighUnits(e extent) {
	const leastUnit, rounding = 1e-3, 1e-4 // of the move, and of that
	const outgrown = 16                    // the factor by which the squared move must have changed
	least := leastUnit*leastUnit*(e.moved+e.length)/float64(s.n) + precision*precision*e.held + math.SmallestNonzeroFloat64
	if least < outgrown*s.weighedAt && least > s.weighedAt/outgrown {
		return
	}
	s.weighedAt = least
	for j, unit := range s.goal.Units {
		if h := s.path.stiffness[j]; unit*unit*h > rounding*rounding*least {
			s.unitWeights[j] = 1 / (unit * unit)
		} else {
			s.unitWeights[j] = min(h/least, math.MaxFloat64)
		}
	}
}

// inUnits is the root mean square of a move in the goal's units.
func (s *Solver) inUnits(move []float64) float64 {
	return math.Sqrt(s.square(overVariables, s.unitWeights, move) / float64(s.d))
}

// rate is the ratio of the step at hand to the one before, or NaN if that tells nothing.
func (s *Solver) rate() float64 {
	if !s.last.whole {
		return math.NaN()
	}
	inUnits := s.step.units / s.last.units
	if !(inUnits < math.MaxFloat64) {
		return math.Sqrt(s.step.length / s.last.length)
	}
	// Neither the goal's units nor the fall depend on how the problem is scaled, so no verdict does.
	if s.m == 0 && s.step.fall > s.step.noise {
		return max(inUnits, math.Sqrt(s.step.fall/s.last.fall))
	}
	return inUnits
}
