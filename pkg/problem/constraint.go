package problem

import (
	"slices"

	"github.com/spf-project/spf/pkg/formula"
	"github.com/spf-project/spf/pkg/graph"
)

// A constraint is a relation, with the leaf that stands for its dual.
type constraint struct {
	formula.Relation
	dual graph.Value
}

// A Limit asks that Small ≤ Large, element by element. One side may be a single number.
type Limit struct {
	Name         string // "lower bound", "upper bound", a constraint's, or "NAME (lower)" and "NAME (upper)" for a chain
	Bound        bool   // its elements are those of x
	Small, Large graph.Value
}

func (b *builder) declareConstraints() error {
	b.constraints, b.isDual = map[string]func() (*constraint, error){}, map[graph.Value]bool{}
	for name, text := range b.Spec.Constraints {
		compile := onDemand(b, "constraints."+name, text, func(text string, scope *formula.Scope) (*constraint, error) {
			r, err := formula.CompileRelation(text, scope)
			if err != nil {
				return nil, err
			}
			dual := b.leaf(r.Sides[0].Len(), "dual("+name+")")
			b.isDual[dual] = true
			return &constraint{r, dual}, nil
		})
		b.constraints[name] = compile
		b.scope.Duals[name] = func() (formula.Term, error) {
			c, err := compile()
			switch {
			case err != nil:
				return formula.Term{}, err
			case c.dual.Len() == 1:
				return formula.Number(c.dual), nil
			}
			return formula.Vector(c.dual), nil
		}
	}
	return checkFormulas("constraints", len(b.constraints))
}

func (d *draft) addConstraint(name string) error {
	c, err := d.constraints[name]()
	if err != nil {
		return err
	}
	d.key = "constraints." + name
	all := graph.Concat(c.Sides...)
	if err := d.checkLeaves(d.key, all, d.atStep); err != nil {
		return err
	}
	if !d.moves(all) {
		return wrong(d.key, "does not depend on x, so no decision can change it; remove it")
	}
	if err := d.checkDefined(all); err != nil {
		return err
	}
	d.keep = d.inexactKinks(all)
	var price graph.Value
	if c.Comparison == formula.Equal {
		price, err = d.addEquality(c.Sides[0], c.Sides[1])
	} else {
		price, err = d.addInequality(name, c.Relation)
	}
	if err != nil {
		return err
	}
	price = graph.Select(price.Abs().Less(graph.Const(0x1p-1022)), zero, price) // no −0
	d.duals, d.prices = append(d.duals, c.dual), append(d.prices, price)
	return nil
}

// addEquality and addInequality return the dual: the rise of the least f
// for each unit added to the right side or, in a chain, to both ends.
func (d *draft) addEquality(left, right graph.Value) (graph.Value, error) {
	if _, kinks, _ := d.split(left.Sub(right)); len(kinks) > 0 {
		return left, d.blame(kinks[0], "makes a kink in an equality, which is not convex; use <= with abs or max on the smaller side")
	}
	d.excesses = append(d.excesses, left.Sub(right).Abs())
	switch {
	case !d.moves(right):
		return d.limit(right, left, right).Neg(), nil
	case !d.moves(left):
		return d.limit(left, right, left), nil
	}
	return d.limit(zero, left.Sub(right), zero).Neg(), nil
}

func (d *draft) addInequality(name string, r formula.Relation) (graph.Value, error) {
	sides := slices.Clone(r.Sides) // ascending
	if r.Comparison == formula.AtLeast {
		slices.Reverse(sides)
	}
	for i, side := range sides[1:] {
		d.excesses = append(d.excesses, sides[i].Sub(side))
		limit := Limit{Name: name, Small: sides[i], Large: side}
		if len(sides) == 3 {
			limit.Name += []string{" (lower)", " (upper)"}[i]
		}
		d.Limits = append(d.Limits, limit)
	}
	if len(sides) == 3 && !d.moves(sides[0]) && !d.moves(sides[2]) && !d.hasExactKinks(sides[1]) {
		return d.limit(sides[0], sides[1], sides[2]).Neg(), nil
	}
	first, err := d.atMost(sides[0], sides[1])
	switch {
	case err != nil:
		return first, err
	case len(sides) == 3:
		second, err := d.atMost(sides[1], sides[2])
		if err != nil {
			return second, err
		}
		return first.Sub(second), nil
	case r.Comparison == formula.AtMost:
		return first.Neg(), nil
	}
	return first, nil
}

// atMost adds hard rows for small ≤ large. It returns the fall of the least f for each unit of room.
func (d *draft) atMost(small, large graph.Value) (pressure graph.Value, err error) {
	n := max(small.Len(), large.Len())
	small, large = small.Repeat(n), large.Repeat(n)
	if k, ok := d.exactKink(small); ok && !k.Min {
		switch {
		case !k.Abs:
			return d.both(k.A, large, k.B, large)
		case d.moves(large) || d.hasExactKinks(k.A):
			return d.both(k.A, large, k.A.Neg(), large)
		}
		return d.limit(large.Neg(), k.A, large).Abs(), nil
	}
	if k, ok := d.exactKink(large); ok && k.Min {
		return d.both(small, k.A, small, k.B)
	}
	if small, err = d.withHelpers(small, 1); err != nil {
		return small, err
	}
	if large, err = d.withHelpers(large, -1); err != nil {
		return large, err
	}
	switch {
	case !d.moves(large):
		return d.limit(negInfinity, small, large), nil
	case !d.moves(small):
		return d.limit(small, large, infinity).Neg(), nil
	}
	return d.limit(negInfinity, small.Sub(large), zero), nil
}

// both adds a ≤ b and c ≤ e, and returns the sum of their pressures.
func (d *draft) both(a, b, c, e graph.Value) (graph.Value, error) {
	if len(d.Programme.Rows) > maxRows {
		return a, wrong(d.key, tooManyKinks)
	}
	first, err := d.atMost(a, b)
	if err != nil {
		return first, err
	}
	second, err := d.atMost(c, e)
	if err != nil {
		return second, err
	}
	return first.Add(second), nil
}

// maxRows bounds the Rows into which nested kinks unfold, as each level may double them.
const maxRows = 10 * MaxFormulas
