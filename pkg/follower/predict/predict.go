// Package predict guesses a row's decision and multipliers from those of the row before, so
// that the solver has less to correct.
//
// Each of the solver's nodes has a position p and a force y, which lie on a staircase. One
// number, its place s = α·p + β·y, says where, also when the node reaches or leaves a kink. The guess is
//
//	s′ = s + W·features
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
	node        int
	alpha, beta float64 // 0 for a position, or a force, that never moved
	decides     bool    // its position is written to x
}

// The tensors of a prediction. With k inputs u, standardised to z, the features are
//
//	(u′ − u)/step   and   tanh(A·z′ + c) − tanh(A·z + c)
const (
	scalesName  = "predict.scales"  // 3 × k: the inputs' centre, spread and step
	hiddenName  = "predict.hidden"  // width × (k + 1): A and c; absent for a width of 0
	outputsName = "predict.outputs" // outputs × outputFields
	weightsName = "predict.weights" // features × outputs: Wᵀ

	outputFields = 4
)

// A Predictor is a fitted prediction, with scratch space for one goroutine. It remembers nothing of a path.
type Predictor struct {
	inputs
	scales  []float64
	outputs []output
	nodes   int // the fewest that a solver must have
	work    float64
	machine *graph.Machine[float32]

	last, now        []float64
	standard, change []float32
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
		if slices.Min(v) < 0 || v[0] > math.MaxInt32 || v[1]+v[2] == 0 {
			return nil, errDamaged
		}
		f.outputs, f.nodes = append(f.outputs, output{int(v[0]), v[1], v[2], v[3] == 1 && int(v[0]) < p.D}), max(f.nodes, int(v[0])+1)
	}
	if k == 0 || len(fields) == 0 || len(hidden.Data) != width*(k+1) || len(weights.Data) != (k+width)*weights.Cols {
		return nil, errDamaged
	}
	standard := graph.Input(3 * k)
	change := graph.Const(weights.Data...).Matrix(k+width, weights.Cols).T().Apply(features(standard, hidden.Data))
	f.scales, f.work = scales, graph.Cost(change)+outputWork*float64(len(f.outputs))+callWork
	return f.on(graph.Compile[float32]([]graph.Value{standard}, []graph.Value{change})), nil
}

// What a prediction takes beside its products, in the units of graph.Cost.
const outputWork, callWork = 50, 2000

// features takes what standardise writes.
func features(standard graph.Value, hidden []float64) graph.Value {
	k := standard.Len() / 3
	if len(hidden) == 0 {
		return standard.Slice(0, k)
	}
	layer := func(z graph.Value) graph.Value {
		return graph.Const(hidden...).Matrix(len(hidden)/(k+1), k+1).Apply(graph.Concat(z, graph.Const(1))).Tanh()
	}
	return graph.Concat(standard.Slice(0, k), layer(standard.Slice(2*k, 3*k)).Sub(layer(standard.Slice(k, 2*k))))
}

// on returns a predictor with scratch space of its own.
func (f *Predictor) on(program *graph.Program[float32]) *Predictor {
	return &Predictor{
		inputs: f.inputs, scales: f.scales, outputs: f.outputs, nodes: f.nodes, work: f.work, machine: program.NewMachine(),
		standard: kernel.Aligned[float32](3 * f.size()), change: kernel.Aligned[float32](len(f.outputs)),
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
	if f.machine.Run(1, [][]float32{f.standard}, [][]float32{f.change}); !kernel.Finite(f.change) {
		return f.work
	}
	for i, o := range f.outputs {
		at, change := position[o.node], float64(f.change[i])
		if o.beta == 0 {
			at += change / o.alpha
		} else if kinks, slopes := solver.Stairs(o.node); o.alpha == 0 {
			force[o.node] = push(slopes, force[o.node], force[o.node]+change/o.beta)
		} else {
			was, is := force[o.node], 0.0
			at, is = climb(kinks, slopes, o.alpha, o.beta, o.alpha*at+o.beta*was+change)
			if o.beta*math.Abs(is-was) >= firmPush || !slices.Contains(slopes, was) {
				force[o.node] = is
			}
		}
		if o.decides {
			x[o.node] = at
		}
	}
	return f.work
}

// firmPush is the force, in typical steps, below which a free node is not put on a kink.
// A limit that is wrongly taken as active may contradict others, and costs far more than one that is missed.
const firmPush = 1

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
