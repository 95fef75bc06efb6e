package optimum

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/sparse"
)

// settledSteps is the number of steps after which a row is taken to be far from where the scales were set.
const settledSteps = 4

// lengthOf is the distance over which a variable may be expected to range, given the typical size of all.
func (s *Solver) lengthOf(j int, typical float64) float64 {
	length := max(math.Abs(s.at.position[j]), typical*s.path.gauge[j])
	if width := s.hard[j].high - s.hard[j].low; width > 0 && width < length {
		return width
	}
	return length
}

// typicalSize is the root mean square of z in its gauges, or 1 where that is 0. Beside general rows, a z that is 0 but for rounding has its past size, or that of the gauges.
func (s *Solver) typicalSize() float64 {
	squares := s.gauged(s.at.position)
	if past := max(s.gauged(s.path.reach), float64(s.n)); s.m > 0 && squares < spent*spent*past {
		squares = past
	}
	return cmp.Or(math.Sqrt(squares/float64(s.n)), 1)
}

// outgrown reports whether z has become far larger than when the scales were set. A linear
// cost's stiffness is then far too high, and ρ would hold z still on the way to the minimum.
func (s *Solver) outgrown(p *point) bool {
	const mostGrowth = 100
	return s.exceeds(p, mostGrowth)
}

// exceeds reports whether z is over so many times its size when the scales were set.
func (s *Solver) exceeds(p *point, times float64) bool {
	most := times * s.path.size
	return s.gauged(p.position) > float64(s.n)*most*most
}

// gauged is the squared length of z, with each variable in its gauge.
func (s *Solver) gauged(z []float64) float64 {
	if s.m == 0 {
		return kernel.Inner(z[:s.n], z)
	}
	in := s.difference[:s.n]
	floats.DivTo(in, z[:s.n], s.path.gauge)
	return kernel.Inner(in, in)
}

// Beside general rows a variable that costs next to nothing would make its rows soft, and δ too large. So one under
// leastShare of the mean takes the stiffness that its rows have without it, up to mostBorrowed times that. TestRandomProgrammes needs both.
const leastShare, mostBorrowed = 1e-2, 1e6

// rescale sets the stiffness of each node. A variable's is its curvature or, where f is
// nearly linear, its slope over its length. A general row's is that of its variables in series.
// Rescaling f, a row or a variable rescales them alike, so no threshold depends on units.
func (s *Solver) rescale(m *metric) {
	h, typical := m.stiffness, s.typicalSize()
	mean := s.ownStiffness(m, typical)
	least := func(j int) float64 {
		length := s.lengthOf(j, typical)
		return leastShare * mean / (length * length)
	}
	for j := range s.n {
		if m.root[j] = h[j]; s.m > 0 && h[j] < least(j) {
			m.root[j] = math.Inf(1)
		}
	}
	s.inSeries(m, m.root)
	m.energy, m.size = 0, typical
	for j := range s.n {
		if s.m > 0 && math.IsInf(m.root[j], 1) || h[j] == 0 {
			h[j] = least(j)
			most := mostBorrowed * h[j]
			for _, e := range s.rowEntries(j) {
				if borrowed := m.numbers[e.At] * m.numbers[e.At] * h[e.Col]; borrowed > h[j] && borrowed <= math.MaxFloat64 {
					h[j] = min(borrowed, most)
				}
			}
		}
		if s.path.definite == 1 { // ρ must stay slight beside H
			h[j] = min(h[j], m.numbers[s.diagonal[j]]/definiteMargin)
		}
		if s.m > 0 || j == 0 {
			length := s.lengthOf(j, typical)
			m.energy += h[j] * length * length
		}
	}
	s.inSeries(m, h)
	s.finishScales(m, mean)
}

// finishScales gives a mean energy to each row that no variable moves, and sets the roots.
func (s *Solver) finishScales(m *metric, mean float64) {
	h := m.stiffness
	for node := range h {
		if !(h[node] <= math.MaxFloat64) {
			room := min(math.Abs(s.at.position[node]-s.hard[node].low), math.Abs(s.at.position[node]-s.hard[node].high))
			h[node] = mean / cmp.Or(pickIf(room < math.MaxFloat64, room*room), 1)
		}
		m.root[node] = math.Sqrt(h[node])
	}
}

// ownStiffness sets what f alone gives each variable, and returns their mean energy.
func (s *Solver) ownStiffness(m *metric, typical float64) float64 {
	var held, possible, gain, kinks float64 // at the present z; over the lengths; as far as the slopes lead; of the kinks
	for j, z := range s.at.position[:s.n] {
		length, curvature, slope := s.lengthOf(j, typical), math.Abs(m.numbers[s.diagonal[j]]), math.Abs(s.slopeOf(m, j))
		m.stiffness[j] = curvature + slope/length
		held, possible = held+(curvature*math.Abs(z)+slope)*math.Abs(z), possible+m.stiffness[j]*length*length
		if s.m > 0 && len(s.soft) > 0 {
			kinks += s.kinkSlope(m, int32(j)) * m.gauge[j] * typical
		}
		if curvature*length > slope {
			length = slope / curvature
		}
		gain += slope * length
	}
	// Where f is all but kinks, they set the least stiffness. Else the rows would give way to their forces.
	const slight = 1e-6
	if possible < slight*kinks {
		return kinks / float64(s.n) / leastShare
	}
	return cmp.Or(pickIf(s.m == 0 || !s.quadratic || held > spent*gain, held), possible, float64(s.n)) / float64(s.n)
}

// slopeOf is that of f's smooth part in a variable.
func (s *Solver) slopeOf(m *metric, j int) float64 {
	slope := s.at.gradient[j]
	for _, e := range s.rowEntries(j) {
		slope -= m.numbers[e.At] * s.at.force[e.Col]
	}
	return slope
}

// kinkSlope is the sum of the slopes that f's kinks can give a variable.
func (s *Solver) kinkSlope(m *metric, j int32) (sum float64) {
	add := func(node int32, by float64) {
		for _, i := range s.rampsOf[node] {
			sum += by * (s.hinges[i].below + s.hinges[i].above)
		}
	}
	add(j, 1)
	for _, e := range s.rowEntries(int(j)) {
		add(e.Col, math.Abs(m.numbers[e.At]))
	}
	return sum
}

// inSeries sets the stiffness of each general row from the given ones of its variables.
func (s *Solver) inSeries(m *metric, variables []float64) {
	for i := s.n; i < s.n+s.m; i++ {
		give := 0.0
		for _, e := range s.entries[i] {
			give += m.numbers[e.At] * m.numbers[e.At] / variables[e.Col]
		}
		m.stiffness[i] = 1 / give
	}
}

// rowEntries returns a variable's entries in the general rows.
func (s *Solver) rowEntries(j int) []sparse.Source {
	entries := s.entries[j]
	first := len(entries)
	for first > 0 && int(entries[first-1].Col) >= s.n {
		first--
	}
	return entries[first:]
}

// holdBlind makes the variables on which f has neither slope nor curvature so stiff that the least damping
// holds them still. Else their coupling to the others throws them far, as it would a decay time whose weight is still 0.
func (s *Solver) holdBlind() {
	m := s.own()
	for _, j := range s.blindElements() {
		for _, e := range s.entries[j] {
			m.stiffness[j] = max(m.stiffness[j], m.numbers[e.At]*m.numbers[e.At]/m.stiffness[e.Col]/(singular*singular))
		}
		m.root[j] = math.Sqrt(m.stiffness[j])
	}
}
