package kernel

import "gonum.org/v1/gonum/floats"

// AddScaled adds a·x to y.
func AddScaled(y []float64, a float64, x []float64) { floats.AddScaled(y, a, x[:len(y)]) }

// Inner is Σ xᵢ·yᵢ.
func Inner(x, y []float64) float64 { return floats.Dot(x, y[:len(x)]) }

// Combine adds to y a combination of vectors that lie in one array: Σₖ weights[k]·array[starts[k]:].
func Combine(y, weights, array []float64, starts []int) {
	for k, weight := range weights {
		AddScaled(y, weight, array[starts[k]:])
	}
}
