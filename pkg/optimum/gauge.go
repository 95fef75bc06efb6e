package optimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A coefficient is the size of one variable's effect on something.
type coefficient struct {
	variable int32
	size     float64
}

// The first lists of coefficients are not rows of the programme.
const (
	ofCurvature = iota
	ofSlope
	ofBounds
	ofFirstRow
)

// coefficients lists those that tell of the variables' units: of f, of the bounds, and of each general row.
func (s *Solver) coefficients(m *metric) [][]coefficient {
	lists := make([][]coefficient, ofFirstRow+s.m)
	for j := range int32(s.n) {
		add := func(list int, size float64) {
			if size = math.Abs(size); size > 0 && size <= math.MaxFloat64 {
				lists[list] = append(lists[list], coefficient{j, size})
			}
		}
		for _, e := range s.rowEntries(int(j)) {
			add(ofFirstRow+int(e.Col)-s.n, m.numbers[e.At])
		}
		add(ofCurvature, math.Sqrt(math.Abs(m.numbers[s.diagonal[j]])))
		add(ofSlope, math.Abs(s.at.gradient[j])+s.kinkSlope(m, j))
		add(ofBounds, 1/(s.hard[j].high-s.hard[j].low))
	}
	return lists
}

// balance sets each variable's gauge: its natural size, as that of a sum in dollars or of
// a fraction. It is Sinkhorn's method, which makes the coefficients in each list as alike as they can be.
func (s *Solver) balance(m *metric) {
	const (
		mostSweeps, still = 100, 1.02 // the factor under which a gauge has stopped changing
		besideRow         = 0.15      // the say of f and the bounds: a row out of balance does more harm
		alike             = 1e3       // gauges within this factor are as likely chance as units, and the thresholds have room for it
	)
	m.levelGauges()
	lists, wanted, got := s.coefficients(m), make([]float64, s.n), make([]float64, s.n)
	for sweep, moving := 0, true; moving && sweep < mostSweeps; sweep++ {
		clear(wanted)
		clear(got)
		for i, list := range lists {
			mean, say := 0.0, max(besideRow, pickIf(i >= ofFirstRow, 1))
			for _, c := range list {
				mean += c.size * m.gauge[c.variable] / float64(len(list))
			}
			for _, c := range list {
				wanted[c.variable] += say
				got[c.variable] += say * c.size * m.gauge[c.variable] / mean
			}
		}
		moving = false
		for j, share := range got {
			if by := wanted[j] / share; by > 0 && by <= math.MaxFloat64 {
				m.gauge[j], moving = m.gauge[j]*by, moving || max(by, 1/by) > still
			}
		}
	}
	differ := slices.Max(m.gauge) > alike*slices.Min(m.gauge)
	if !differ {
		m.levelGauges()
	}
	if size := s.naturalSize(m, lists[ofFirstRow:]); size > alike || size < 1/alike {
		floats.Scale(size, m.gauge)
	}
	for j := 0; differ && j < s.n; j++ { // the others' coefficients may be tiny because they do not matter
		m.gauge[j] = max(m.gauge[j], s.freeWay(m, j))
	}
}

// freeWay is how far a variable can go alone before it or one of its rows meets a kink, or f levels off; 0 if nothing says.
func (s *Solver) freeWay(m *metric, j int) float64 {
	way := math.Inf(1)
	shorten := func(to float64) {
		if to = math.Abs(to); to > 0 && to < way {
			way = to
		}
	}
	shorten(s.at.gradient[j] / m.numbers[s.diagonal[j]])
	kinks, _ := s.Stairs(j)
	for _, kink := range kinks {
		shorten(kink - s.at.position[j])
	}
	for _, e := range s.rowEntries(j) {
		kinks, _ = s.Stairs(int(e.Col))
		for _, kink := range kinks {
			if kink == s.at.position[e.Col] || m.numbers[e.At] == 0 && !s.linear[int(e.Col)-s.n] {
				return 0
			}
			shorten((kink - s.at.position[e.Col]) / m.numbers[e.At])
		}
	}
	return pickIf(way <= math.MaxFloat64, way)
}

// naturalSize is how far z may be expected to go, in its gauges: to the variables' kinks, to the rows' kinks, or to where
// f levels off. It is the least of those three medians, since a limit may stand for infinity, and scales that are too short are soon outgrown.
// It is over 1 only as far as all the ways are, since most rows may have only tiny coefficients.
func (s *Solver) naturalSize(m *metric, rows [][]coefficient) float64 {
	var toBounds, toRows, toLevel []float64
	add := func(ways *[]float64, way float64) {
		if way = math.Abs(way); way > 0 && way <= math.MaxFloat64 {
			*ways = append(*ways, way)
		}
	}
	for node, at := range s.at.position {
		ways, unit := &toRows, 0.0
		if node < s.n {
			ways, unit = &toBounds, m.gauge[node]
			add(&toLevel, s.at.gradient[node]/m.numbers[s.diagonal[node]]/unit)
		} else {
			for _, c := range rows[node-s.n] {
				unit = max(unit, c.size*m.gauge[c.variable])
			}
		}
		kinks, _ := s.Stairs(node)
		for _, kink := range kinks {
			add(ways, (kink-at)/unit)
		}
	}
	least, median := math.Inf(1), math.Inf(1)
	for _, ways := range [][]float64{toBounds, toRows, toLevel} {
		if slices.Sort(ways); len(ways) > 0 {
			least, median = min(least, ways[0]), min(median, ways[(len(ways)-1)/2])
		}
	}
	if math.IsInf(least, 1) {
		return 1 / math.Sqrt(slices.Min(m.gauge)*slices.Max(m.gauge))
	}
	return min(median, max(least, 1))
}

func (m *metric) levelGauges() {
	for j := range m.gauge {
		m.gauge[j] = 1
	}
}

// loosen lowers the stiffness of each variable that only ρ holds back, and reports whether there was one.
// Such a variable creeps by equal steps, which would pass for rounding.
func (s *Solver) loosen() (found bool) {
	const (
		leastLength, longest = 1e-12, 10 // a shorter squared step, beside z, may be rounding where f is linear; a longer one, beside the variable's length, is no creeping
		borne                = 1e-6      // of the forces on a variable: ρ bears more than rounding explains
		fall, mostTimes      = 1e6, 20   // of the stiffness; each time may be undone by a rescale
	)
	p, e := s.path, &s.step
	if s.m == 0 || s.damping > 0 || e.fall > hiding*p.rho*e.length+e.noise || s.loosened == mostTimes {
		return false
	}
	least := max(e.length/float64(2*s.n), leastLength*e.span)
	for j, move := range s.move {
		curvature := math.Abs(p.numbers[s.diagonal[j]])
		if p.shift[j] < curvature {
			continue
		}
		shows := p.stiffness[j]*move*move > least || curvature > 0 && math.Abs(move) > borne*math.Abs(s.at.position[j])
		if !shows || math.Abs(move) > longest*s.lengthOf(j, p.size) {
			continue
		}
		forces := math.Abs(s.slopeOf(p.metric, j)) + math.Abs(s.to.force[j])
		for _, entry := range s.rowEntries(j) {
			forces += math.Abs(p.numbers[entry.At] * s.to.force[entry.Col])
		}
		if forces > 0 && p.shift[j]*math.Abs(move) > borne*forces {
			s.own().stiffen(j, 1/fall)
			found = true
		}
	}
	if found {
		s.loosened++
		s.inSeries(p.metric, p.stiffness)
		s.finishScales(p.metric, p.energy/float64(s.n))
		s.damp(0)
	}
	return found
}

// stiffenRows raises the stiffness of each row that δ still keeps from its kink when z has stopped, and reports whether there
// was one. Its force creeps, as where the row owes its give to variables that are pinned. It reads the terms that holds has left.
func (s *Solver) stiffenRows() (found bool) {
	const growth, mostTimes = 1e4, 4
	p := s.path
	for i := s.n; i < s.n+s.m && s.stiffened < mostTimes && s.caps == nil; i++ {
		step := math.Abs(s.to.force[i] - s.at.force[i])
		if give := -p.shift[i] * step; give > roughlyTight*s.terms[i-s.n] && p.now[i] && step > tight*math.Abs(s.to.force[i]) && !s.isDust(i, give, spent) {
			s.own().stiffen(i, growth)
			found = true
		}
	}
	if found {
		s.stiffened, s.stalls, s.last = s.stiffened+1, 0, extent{}
		s.damp(0)
	}
	return found
}

func (m *metric) stiffen(node int, by float64) {
	m.stiffness[node] *= by
	m.root[node] = math.Sqrt(m.stiffness[node])
}
