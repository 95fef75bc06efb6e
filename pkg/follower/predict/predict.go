// Package predict guesses a row's decision and multipliers from those of the row before, so
// that the solver has less to correct.
//
// Each of the solver's nodes has a position p and a force y, which lie on a staircase. One
// number, its place s = α·p + β·y, says where, also when the node reaches or leaves a kink. The guess is
//
//	s′ = a·p[source] + b·y[source] + W·features
//
// Most nodes are their own source, with a = α and b = β. In a controller's plan the source is the same quantity one interval later.
package predict

import (
	"errors"
	"math"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/optimum"
	"github.com/spf-project/spf/pkg/problem"
)

// An output is a node whose place is predicted.
type output struct {
	node, source int
	alpha, beta  float64 // 0 for a position, or a force, that never moved
	a, b         float64
	decides bool // its position is written to x
}

// The tensors of a prediction. With k inputs u, standardised to z, the features are
//
//	(u′ − u)/step,   tanh(A·z′ + c) − tanh(A·z + c),   and, if any node has another's source, z′ and 1
const (
	scalesName  = "predict.scales"  // 3 × k: the inputs' centre, spread and step
	hiddenName  = "predict.hidden"  // width × (k + 1): A and c; absent for a width of 0
	outputsName = "predict.outputs" // outputs × outputFields
	weightsName = "predict.weights" // features × outputs: Wᵀ

	outputFields = 7
)

// A Predictor is a fitted prediction, with scratch space for one goroutine. It remembers nothing of a path.
type Predictor struct {
	inputs
	scales  []float64
	outputs []output
	nodes   int // the fewest that a solver must have
	work    float64
	machine *graph.Machine[float32]

	last, now, places []float64
	standard, change  []float32
	in, out           [1][]float32
}

var errDamaged = errors.New("the model's prediction does not fit its problem")

// New compiles the prediction among a model's tensors. It returns nil if they hold none.
func New(p *problem.Problem, tensors []follower.Tensor) (*Predictor, error) {
	weights, hidden := follower.Find(tensors, weightsName), follower.Find(tensors, hiddenName)
	if weights.Name == "" {
		return nil, nil
	}
	f := &Predictor{inputs: inputsOf(p)}
	k, width := f.size(), hidden.Rows
	scales, err := follower.Tensor{Name: scalesName, Rows: 3, Cols: k}.In(tensors)
	if err != nil {
		return nil, err
	}
	fields, err := follower.Tensor{Name: outputsName, Rows: weights.Cols, Cols: outputFields}.In(tensors)
	if err != nil {
		return nil, err
	}
	for v := range slices.Chunk(fields, outputFields) {
		if min(v[0], v[1], v[2], v[3]) < 0 || max(v[0], v[1]) > math.MaxInt32 {
			return nil, errDamaged
		}
		f.outputs = append(f.outputs, output{int(v[0]), int(v[1]), v[2], v[3], v[4], v[5], v[6] == 1 && v[0] < float64(p.D)})
		f.nodes = max(f.nodes, int(v[0])+1, int(v[1])+1)
	}
	if k == 0 || len(fields) == 0 || len(hidden.Data) != width*(k+1) || len(weights.Data) != weights.Rows*weights.Cols {
		return nil, errDamaged
	}
	standard := graph.Input(3 * k)
	all := features(standard, hidden.Data, shifts(f.outputs))
	if all.Len() != weights.Rows {
		return nil, errDamaged
	}
	change := graph.Const(weights.Data...).Matrix(weights.Rows, weights.Cols).T().Apply(all)
	f.scales, f.work = scales, graph.Cost(change)+outputWork*float64(len(f.outputs))+callWork
	return f.on(graph.Compile[float32]([]graph.Value{standard}, []graph.Value{change})), nil
}

// What a prediction takes beside its products, in the units of graph.Cost.
const outputWork, callWork = 50, 2000

func shifts(outputs []output) bool {
	return slices.ContainsFunc(outputs, func(o output) bool { return o.source != o.node })
}

// features takes what standardise writes.
func features(standard graph.Value, hidden []float64, levels bool) graph.Value {
	k, one := standard.Len()/3, graph.Const(1)
	last, now := graph.Concat(standard.Slice(k, 2*k), one), graph.Concat(standard.Slice(2*k, 3*k), one)
	parts := []graph.Value{standard.Slice(0, k)}
	if len(hidden) > 0 {
		layer := graph.Const(hidden...).Matrix(len(hidden)/(k+1), k+1)
		parts = append(parts, layer.Apply(now).Tanh().Sub(layer.Apply(last).Tanh()))
	}
	if levels {
		parts = append(parts, now)
	}
	return graph.Concat(parts...)
}

// on returns a predictor with scratch space of its own.
func (f *Predictor) on(program *graph.Program[float32]) *Predictor {
	return &Predictor{
		inputs: f.inputs, scales: f.scales, outputs: f.outputs, nodes: f.nodes, work: f.work, machine: program.NewMachine(),
		places: make([]float64, len(f.outputs)), standard: kernel.Aligned[float32](3 * f.size()), change: kernel.Aligned[float32](len(f.outputs)),
	}
}

// Clone returns a *Predictor for another goroutine.
func (f *Predictor) Clone() follower.Predictor { return f.on(f.machine.Program()) }

// Predict moves x and the path's forces to the guess, unless the inputs have leapt as they never did in training.
func (f *Predictor) Predict(tick follower.Tick, lane int, solver *optimum.Solver, path *optimum.Path, x []float64) (work float64) {
	position, force := path.Point()
	f.last, f.now = f.gather(f.last[:0], f.now[:0], tick, lane)
	if len(position) < f.nodes || !standardise(f.standard, f.last, f.now, f.scales) {
		return 0
	}
	f.in[0], f.out[0] = f.standard, f.change
	if f.machine.Run(1, f.in[:], f.out[:]); !kernel.Finite(f.change) {
		return f.work
	}
	for i := range f.outputs {
		o := &f.outputs[i]
		f.places[i] = o.a*position[o.source] + o.b*force[o.source] + float64(f.change[i])
	}
	for i, place := range f.places {
		o := &f.outputs[i]
		at := position[o.node]
		if o.beta == 0 {
			at = place / o.alpha
		} else if kinks, slopes := solver.Stairs(o.node); o.alpha == 0 {
			force[o.node] = push(slopes, force[o.node], place/o.beta)
		} else {
			at, force[o.node] = climb(kinks, slopes, o.alpha, o.beta, place)
		}
		if o.decides {
			x[o.node] = at
		}
	}
	return f.work
}

// climb returns the point of a staircase at which α·position + β·force is the place.
func climb(kinks, slopes []float64, alpha, beta, place float64) (position, force float64) {
	i := 0
	for ; i < len(kinks); i++ {
		if force = (place - alpha*kinks[i]) / beta; force <= slopes[i] {
			break
		} else if force < slopes[i+1] {
			return kinks[i], force
		}
	}
	return (place - beta*slopes[i]) / alpha, slopes[i]
}

// push moves a force toward another, but past no slope: the node may leave its kink, but reaches no other.
func push(slopes []float64, from, to float64) float64 {
	for _, slope := range slopes {
		if slope <= from {
			to = max(to, slope)
		}
		if slope >= from {
			to = min(to, slope)
		}
	}
	return to
}
