package problem

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/spf-project/spf/pkg/graph"
)

// Same reports whether two problems are alike in every key.
func Same(a, b *Problem) bool {
	if a == b {
		return true
	}
	return maps.EqualFunc(a.Spec.Constants, b.Spec.Constants, Array.equal) && slices.Equal(a.Spec.Outputs, b.Spec.Outputs) &&
		slices.EqualFunc(a.Spec.Fields(), b.Spec.Fields(), Field.equal)
}

func (f Field) equal(g Field) bool {
	if a, ok := f.At.(*Array); ok {
		return a.equal(*g.At.(*Array))
	}
	return reflect.DeepEqual(f.At, g.At)
}

// Compatible reports whether a model trained on one problem can run on the
// stream of another. They must agree in widths, objective, constraints and, unless
// anyH, the step length. If only the process differs, the note says so.
func Compatible(model, stream *Problem, anyH bool) (note string, err error) {
	switch {
	case model.D != stream.D || model.M != stream.M || model.K != stream.K:
		err = fmt.Errorf("its x, xi and dw have %d, %d and %d elements, but the stream's have %d, %d and %d",
			model.D, model.M, model.K, stream.D, stream.M, stream.K)
	case stream.f.at(model.f.leaves...) != model.f.value:
		err = objectiveDifference(model, stream)
	case !slices.Equal(model.Lower, stream.Lower) || !slices.Equal(model.Upper, stream.Upper) || model.Simplex != stream.Simplex || model.L1 != stream.L1:
		err = errors.New("its constraints (lower, upper, simplex or l1) differ from the stream's")
	case !anyH && math.Abs(model.H-stream.H) > 1e-12*model.H:
		err = fmt.Errorf("its step is h = %.6g, but the stream's is %.6g (see --steps)", model.H, stream.H)
	case !sameDynamics(model, stream):
		note = "the stream's process differs from the one that the model was trained on"
	}
	if err != nil {
		return "", fmt.Errorf("the model is for another problem: %w; train a model on the stream's problem", err)
	}
	return note, nil
}

func objectiveDifference(model, stream *Problem) error {
	if a, b := model.Spec.Objective.F, stream.Spec.Objective.F; a != b {
		return fmt.Errorf("its objective is %q, but the stream's is %q", a, b)
	}
	for _, name := range slices.Sorted(maps.Keys(model.Spec.Constants)) {
		if !model.Spec.Constants[name].equal(stream.Spec.Constants[name]) {
			return fmt.Errorf("its constant %s differs from the stream's", name)
		}
	}
	return errors.New("the elements that its objective names are in another order")
}

// sameDynamics compares the steps of two processes of equal widths on the model's grid.
func sameDynamics(model, stream *Problem) bool {
	if model.H != stream.H {
		spec := stream.Spec
		spec.Time = model.Spec.Time
		var err error
		if stream, err = New(spec); err != nil {
			return false
		}
	}
	xi, t, dw := model.Leaves.Xi, model.Leaves.T, graph.Input(model.K)
	return model.Process.Step(xi, t, dw) == stream.Process.Step(xi, t, dw) &&
		slices.Equal(model.Process.Start(), stream.Process.Start()) &&
		slices.Equal(model.XiNames, stream.XiNames) &&
		(model.Reading.Transform == "log") == (stream.Reading.Transform == "log")
}
