// Package pilot measures a problem on a few paths that were solved exactly. The
// result scales a network's inputs, outputs and loss, and the error of a decision.
package pilot

import (
	"math"
	"slices"

	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
)

// A Calibration is what a pilot measures. Its matrices are row by row.
type Calibration struct {
	X, Xi, T Spread // of the optimum, the process and time

	Move      []float64 // the optimum's root-mean-square step, d
	Hessian   []float64 // H, the mean Hessian, d × d
	Whitening []float64 // R, d × d
	Unit      float64   // Rᵀ·H·R = Unit·I: about twice the rise of f over a typical move of one element
	Slope     []float64 // S = −H⁻¹·C, d × m
	Gain      float64   // K = Gain·H⁻¹ before training
	Reach     float64   // the longest whitened gradient that a correction takes at face value; 0 for any
	Eta       float64   // the step size of the gradient mapping
}

// A Spread is the mean and the standard deviation of each element of a vector.
type Spread struct{ Centre, Scale []float64 }

// A field is a part of a Calibration as it is stored. One of its pointers is nil.
type field struct {
	name       string
	rows, cols int
	values     *[]float64
	number     *float64
}

// Moves calibrates a follower that has no use for a mean Hessian: it measures Move alone, on paths whose X is the optimum.
func Moves(p *problem.Problem, paths []*process.Block) *Calibration {
	const rounding = 1e-12 // a step that is this small beside its element is none
	c, count := &Calibration{Move: make([]float64, p.D)}, process.Decisions(paths)
	for _, b := range paths {
		for j := 1; j <= b.Steps; j++ {
			for i, last := range b.XAt(j - 1) {
				if step := b.XAt(j)[i] - last; math.Abs(step) > rounding*math.Abs(last) {
					c.Move[i/b.Lanes] += step * step
				}
			}
		}
	}
	for i, sum := range c.Move {
		c.Move[i] = math.Sqrt(sum / float64(max(count, 1)))
	}
	return c
}

// Units are those of a decision's error: Move, but 0 for an element that never moved.
// A network's pilot gives such an element a move of its own choosing, which is then its scale too.
func (c *Calibration) Units() []float64 {
	units := slices.Clone(c.Move)
	for i := range c.X.Scale {
		made := math.Abs(units[i]*units[i]*math.Abs(c.Hessian[i*len(units)+i])/c.Unit - 1)
		if c.X.Scale[i] == units[i] && (made < 1e-9 || c.Hessian[i*len(units)+i] == 0) {
			units[i] = 0
		}
	}
	return units
}

func (c *Calibration) fields(d, m int, movesAlone bool) []field {
	if movesAlone {
		return []field{{"move", 1, d, &c.Move, nil}}
	}
	return []field{
		{"x.centre", 1, d, &c.X.Centre, nil}, {"x.scale", 1, d, &c.X.Scale, nil},
		{"xi.centre", 1, m, &c.Xi.Centre, nil}, {"xi.scale", 1, m, &c.Xi.Scale, nil},
		{"t.centre", 1, 1, &c.T.Centre, nil}, {"t.scale", 1, 1, &c.T.Scale, nil},
		{"move", 1, d, &c.Move, nil}, {"hessian", d, d, &c.Hessian, nil}, {"whitening", d, d, &c.Whitening, nil},
		{"unit", 1, 1, nil, &c.Unit}, {"slope", d, m, &c.Slope, nil},
		{"gain", 1, 1, nil, &c.Gain}, {"reach", 1, 1, nil, &c.Reach}, {"eta", 1, 1, nil, &c.Eta},
	}
}

// Tensors returns the calibration as a model file holds it.
func (c *Calibration) Tensors() (tensors []follower.Tensor) {
	for _, f := range c.fields(len(c.Move), len(c.Xi.Centre), c.Hessian == nil) {
		t := follower.Tensor{Name: f.name, Rows: f.rows, Cols: f.cols}
		if f.number != nil {
			t.Data = []float64{*f.number}
		} else {
			t.Data = *f.values
		}
		tensors = append(tensors, t)
	}
	return tensors
}

// Load undoes Tensors. It fails if one is missing, not finite, or of the wrong shape for the problem.
func Load(p *problem.Problem, tensors []follower.Tensor, movesAlone bool) (*Calibration, error) {
	c := new(Calibration)
	for _, f := range c.fields(p.D, p.M, movesAlone) {
		switch data, err := (follower.Tensor{Name: f.name, Rows: f.rows, Cols: f.cols}).In(tensors); {
		case err != nil:
			return nil, err
		case f.number != nil:
			*f.number = data[0]
		default:
			*f.values = data
		}
	}
	return c, nil
}
