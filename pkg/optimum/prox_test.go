package optimum

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/spf-project/spf/pkg/graph"
	"gonum.org/v1/gonum/floats"
)

var constraints = []string{
	"l1 = 0.4", "lower = [0, -inf, 0.2]", "lower = -1\nupper = 0.5\nl1 = 0.3",
	"simplex = true", "simplex = true\nupper = 0.5", "simplex = true\nlower = [0.1, 0, 0.3]\nupper = [0.4, 0.6, 0.3]",
}

func TestProxMeetsItsDefinitionAndHasItsDerivative(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, decision := range constraints {
		p := drifting(t, "sum((x - xi)^2) / (2*0.7)", decision, "0, 0, 0", 1)
		leaf, check := graph.Input(3), stationary(t, p, 1e-12)
		prox := Prox(p, leaf, graph.Const(0.7))
		at := func(y graph.Value, v []float64) []float64 { return graph.Eval(y, []graph.Value{leaf}, v) }
		for range 50 {
			size, direction := math.Exp(random.NormFloat64()), []float64{0.3, -1, 0.4}
			v := []float64{size * random.NormFloat64(), size * random.NormFloat64(), size * random.NormFloat64()}
			check(at(prox, v), v, 0)

			difference := at(prox, floats.AddScaledTo(make([]float64, 3), v, 1e-7, direction))
			floats.Sub(difference, at(prox, v))
			floats.Scale(1e7, difference)
			if tangent := at(graph.Tangent(prox, leaf, graph.Const(direction...)), v); !floats.EqualApprox(tangent, difference, 1e-6) {
				t.Errorf("%s at %v: derivative %v, finite difference %v", decision, v, tangent, difference)
			}
		}
	}
}

func TestTheMappingVanishesOnlyAtTheOptimum(t *testing.T) {
	for _, decision := range constraints {
		p := drifting(t, "sum(exp(A*x) - exp(A*xi)*(A*x))", decision, "0, 0, 0", 1)
		eta, err := Eta(p)
		if err != nil {
			t.Fatal(err)
		}
		inputs := []graph.Value{graph.Input(3), graph.Input(3)}
		size := Mapping(p, inputs[0], inputs[1], graph.Const(0), eta).Abs().Largest()
		eachOptimum(t, p, 2, func(x, xi []float64, _ float64) {
			at := graph.Eval(size, inputs, x, xi)[0]
			x[0] += 0.01
			if beside := graph.Eval(size, inputs, x, xi)[0]; !(at < 1e-12 && beside > 1e-4) {
				t.Errorf("%s: the mapping is %g at the optimum and %g beside it", decision, at, beside)
			}
		})
	}
}

func TestEtaIsOneOverTheLargestCurvature(t *testing.T) {
	eta, err := Eta(drifting(t, "0.5 * dot([8, 2, 1], (Q*(x - xi))^2)", "", "1, 2, 3", 1))
	if err != nil || math.Abs(eta-0.125) > 1e-12 {
		t.Errorf("η = %v, error %v", eta, err)
	}
}
