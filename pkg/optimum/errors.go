package optimum

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The ways in which a row can have no answer.
var (
	ErrNoMinimum    = errors.New("the objective has no minimum: it keeps falling as x runs off; check its signs, or add a ridge term or bounds")
	ErrDomain       = errors.New("found no x at which the objective and the constraints are finite; set decision.start")
	ErrKink         = errors.New("the objective falls to a kink or to the edge of its domain; add abs, max and min to f as they are, give bounds, or use softplus")
	ErrConditioning = errors.New("the problem is too ill-conditioned to solve in 16 digits: its curvature differs by over 1e15 between directions; centre and scale its data, and smooth any norm that reaches 0, as sqrt(sum(x^2) + 1e-12)")
	ErrInfeasible   = errors.New("no decision is feasible")
	ErrCusp         = errors.New("the search ends where the feasible set narrows to a point, and no multipliers exist; loosen a constraint a little")
)

// The reasons for which a search gives up, and another way is tried.
var (
	errValley = errors.New("met signs of another valley")
	errStuck  = errors.New("no share of the step goes downhill")
	errAstray = errors.New("found no active set")
)

// nameOf names a ramp: its key and, if that has several, its element.
func (k *costs) nameOf(i int32) string {
	r := k.ramps[i]
	if k.limits[lowField][r.block].Len() == 1 {
		return k.keys[r.block]
	}
	return fmt.Sprintf("%s[%d]", k.keys[r.block], r.element)
}

// conflict is the error for ramps whose hard limits can't all hold.
func (k *costs) conflict(ramps []int32) error {
	const mostElements = 6
	ramps = slices.DeleteFunc(slices.Sorted(slices.Values(ramps)), func(i int32) bool {
		return k.keys[k.ramps[i].block] == "" || k.numbersOf[belowField][i]-k.numbersOf[aboveField][i] == 0
	})
	var names []string
	for len(ramps) > 0 {
		block := k.ramps[ramps[0]].block
		var elements []string
		for ; len(ramps) > 0 && k.ramps[ramps[0]].block == block; ramps = ramps[1:] {
			elements = append(elements, fmt.Sprint(k.ramps[ramps[0]].element))
		}
		name := k.keys[block]
		if more := len(elements) - mostElements; more > 0 {
			elements = append(elements[:mostElements], fmt.Sprintf("and %d more", more))
		}
		if k.limits[lowField][block].Len() > 1 {
			name += "[" + strings.Join(elements, ", ") + "]"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return fmt.Errorf("%w: these can't all hold: %s; loosen one of them", ErrInfeasible, strings.Join(names, "; "))
}
