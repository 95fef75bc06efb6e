package predict

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/graph"
)

// A Design is the form and size of a prediction.
type Design struct {
	Width    int  // of the hidden layer, whose own weights are random
	Switches bool // only the active set is predicted, and x is left as it is: a quadratic programme needs no more
}

// A fit has at most mostFeatures, and at least samplesPerFeature for each.
const mostFeatures, samplesPerFeature = 1024, 3

// Fit returns the tensors of a prediction, by ridge regression. It returns none where the samples are too few, or there is nothing to predict.
func (s *Samples) Fit(design Design) []follower.Tensor {
	k := s.size()
	if count := k + design.Width; k == 0 || count > mostFeatures || s.Len() < samplesPerFeature*count {
		return nil
	}
	scales, outputs := s.scales(), s.outputs()
	if design.Switches {
		outputs = slices.DeleteFunc(outputs, func(o output) bool { return o.alpha == 0 || o.beta == 0 })
	}
	if len(outputs) == 0 {
		return nil
	}

	hidden, random := make([]float64, design.Width*(k+1)), rand.New(rand.NewPCG(1, 1))
	for i := range hidden {
		hidden[i] = random.NormFloat64()
		if i%(k+1) < k {
			hidden[i] /= math.Sqrt(float64(k))
		}
	}
	r := s.newRegression(scales, hidden)
	weights, fields := make([]float64, len(r.features)*len(outputs)), make([]float64, outputFields*len(outputs))
	_ = parallel.For(len(outputs), func(_, i int) error { // nothing in it fails
		o := outputs[i]
		copy(fields[i*outputFields:], []float64{float64(o.node), o.alpha, o.beta})
		if o.decides && !design.Switches {
			fields[(i+1)*outputFields-1] = 1
		}
		for j, w := range r.weights(s.changes(o)) {
			weights[j*len(outputs)+i] = w
		}
		return nil
	})
	if !kernel.Finite(weights) || !kernel.Finite(fields) || !kernel.Finite(scales) {
		return nil
	}
	tensors := []follower.Tensor{
		{Name: scalesName, Rows: 3, Cols: k, Data: scales},
		{Name: outputsName, Rows: len(outputs), Cols: outputFields, Data: fields},
		{Name: weightsName, Rows: len(r.features), Cols: len(outputs), Data: weights},
	}
	if design.Width > 0 {
		tensors = append(tensors, follower.Tensor{Name: hiddenName, Rows: design.Width, Cols: k + 1, Data: hidden})
	}
	return tensors
}

// A regression explains series, which have a value for each sample, by the features Φ.
type regression struct {
	features [][]float64
	inverse  mat.SymDense // (ΦᵀΦ + ridge·samples·I)⁻¹
}

// ridge keeps the weights small enough for float32, though features repeat each other.
const ridge = 1e-6

func (s *Samples) newRegression(scales, hidden []float64) *regression {
	k, n, r := s.size(), s.Len(), new(regression)
	bySample, byInput := make([]float64, 3*k*n), make([]float64, 3*k*n)
	for i := range n {
		standardise(bySample[3*k*i:][:3*k], s.last[k*i:][:k], s.now[k*i:][:k], scales)
	}
	kernel.Transpose(byInput, bySample, n, 3*k)
	standard := graph.Input(3 * k)
	all := features(standard, hidden)
	values := make([]float64, all.Len()*n)
	graph.Compile[float64]([]graph.Value{standard}, []graph.Value{all}).NewMachine().Run(n, [][]float64{byInput}, [][]float64{values})
	r.features = slices.Collect(slices.Chunk(values, n))

	gram := mat.NewSymDense(all.Len(), nil)
	for i, feature := range r.features {
		for j, other := range r.features[:i] {
			gram.SetSym(i, j, kernel.Inner(feature, other))
		}
		gram.SetSym(i, i, kernel.Inner(feature, feature)+ridge*float64(n))
	}
	var factor mat.Cholesky
	if !factor.Factorize(gram) || factor.InverseTo(&r.inverse) != nil { // the inputs overflow, so they explain nothing
		r.inverse = *mat.NewSymDense(all.Len(), nil)
	}
	return r
}

func (r *regression) weights(series []float64) []float64 {
	moments := mat.NewVecDense(len(r.features), nil)
	for i, feature := range r.features {
		moments.SetVec(i, kernel.Inner(feature, series))
	}
	var weights mat.VecDense
	weights.MulVec(&r.inverse, moments)
	return weights.RawVector().Data
}
