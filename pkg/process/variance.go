package process

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/spf-project/spf/internal/kernel"
)

// fault is the largest share of variance that a grid loses, in a mode of the reversion or in an element of ξ.
// Neither bounds the other: a fast mode may hide in slow elements, and modes that are far from orthogonal cancel.
func (p *reverting) fault(grid Grid) fault {
	const mostLoss = 0.05
	worst := 0.0
	for _, mode := range p.fastModes() {
		worst = max(worst, modeLoss(mode*complex(grid.H(), 0)))
	}
	if p.exact != nil {
		f, g := p.f, p.g
		if grid != p.grid {
			f, g = p.of.discretise(grid.H())
		}
		kept := variances(f, g, grid.H(), grid.Steps, 0)
		for i, variance := range p.exact() {
			if loss := 1 - kept[i]/variance; variance > 0 && loss > worst { // an overflow is not the grid's fault
				worst = loss
			}
		}
	}
	return fault{worst, mostLoss, mostLoss, "the variance of xi"}
}

// modeLoss is the share of the variance that a step loses in a mode with
// eigenvalue z/h: 1 − |φ₁(−z)|² / φ₁(−2·Re z). It is even in z.
func modeLoss(z complex128) float64 {
	if cmplx.Abs(z) < 1e-4 {
		return 0
	}
	z = complex(math.Abs(real(z)), imag(z))
	kept := cmplx.Abs((1 - cmplx.Exp(-z)) / z)
	return 1 - kept*kept/phi1(-2*real(z))
}

// fastModes returns the eigenvalues of the reversion, if any may matter at a step of h
// or less. It leaves out those of uncoupled elements with no noise.
func (p OU) fastModes(h float64) (modes []complex128) {
	const safeRate = 0.7 // no mode loses 5% where |z| is smaller
	if rates := diagonalOf(p.Reversion); rates != nil {
		for i, rate := range rates {
			if floats.Norm(p.Volatility.RawRowView(i), 1) > 0 {
				modes = append(modes, complex(rate, 0))
			}
		}
		return modes
	}
	if min(mat.Norm(p.Reversion, 1), mat.Norm(p.Reversion, 2))*h < safeRate {
		return nil
	}
	return eigenvalues(p.Reversion)
}

// eigenvalues returns those of a, or a bound on their size if they do not converge.
func eigenvalues(a *mat.Dense) []complex128 {
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) {
		return []complex128{complex(mat.Norm(a, 1), 0)}
	}
	return eigen.Values(nil)
}

// exactVariances returns those of ξ at the horizon, where they are largest, as the limit of
// short steps. An element whose noises cancel but for rounding gets 0.
func (p OU) exactVariances(horizon float64) []float64 {
	const shortStep, cancelled = 12, 1e-6 // −log₂ of ‖Z‖, which leaves an error of 2⁻²⁴; a share of the deviation
	m, _ := p.Volatility.Dims()
	doublings := shortStep + max(0, math.Ilogb(mat.Norm(p.Reversion, 1)*horizon)+1)
	h := math.Ldexp(horizon, -doublings)
	var z, phi mat.Dense
	z.Scale(-h, p.Reversion)
	phi.Scale(0.5, &z)
	f := plusIdentity(multiply(&z, plusIdentity(&phi)))
	all := variances(f, multiply(&phi, p.Volatility), h, 1, doublings)
	exact := make([]float64, m)
	for i := range exact {
		inflow := 0.0
		for j, rate := range p.Reversion.RawRowView(i) {
			if j != i {
				inflow += math.Abs(rate) * math.Sqrt(math.Abs(all[j]))
			}
		}
		if math.Sqrt(all[i]) > cancelled*inflow*horizon/max(1, p.Reversion.At(i, i)*horizon) {
			exact[i] = all[i]
		}
	}
	return exact
}

// variances returns those of ξ after steps·2^doublings steps ξ′ = F·ξ + G·Δw of length h.
// They are the diagonal of Pₙ, with P₁ = h·G·Gᵀ and Pₐ₊ₙ = Pₙ + Fⁿ·Pₐ·Fⁿᵀ.
func variances(f, g *mat.Dense, h float64, steps, doublings int) []float64 {
	m, _ := g.Dims()
	run, total := multiply(g, mat.DenseCopyOf(g.T())), mat.NewDense(m, m, nil)
	run.Scale(h, run)
	after := func(earlier *mat.Dense) *mat.Dense {
		half, turned := multiply(f, earlier), mat.NewDense(m, m, nil)
		kernel.Transpose(turned.RawMatrix().Data, half.RawMatrix().Data, m, m)
		sum := multiply(f, turned)
		floats.Add(sum.RawMatrix().Data, run.RawMatrix().Data)
		return sum
	}
	for ; steps > 0; run, f = after(run), multiply(f, f) {
		if doublings--; doublings < 0 {
			if steps%2 == 1 {
				total = after(total)
			}
			steps /= 2
		}
	}
	diagonal := make([]float64, m)
	for i := range diagonal {
		diagonal[i] = total.At(i, i)
	}
	return diagonal
}

// multiply is a·b on the SIMD kernels, which keep the check within a command's start-up.
func multiply(a, b *mat.Dense) *mat.Dense {
	x, y := a.RawMatrix(), b.RawMatrix()
	out := make([]float64, x.Rows*y.Cols)
	axes := []kernel.Axis{{N: x.Rows, Stride: [4]int{y.Cols, x.Stride}}, {N: x.Cols, Stride: [4]int{0, 1, y.Stride}}}
	kernel.Product[float64](axes, kernel.Axis{N: y.Cols, Stride: [4]int{1, 0, 1}}, kernel.NoC).Run(&out[0], &x.Data[0], &y.Data[0], nil)
	return mat.NewDense(x.Rows, y.Cols, out)
}

// plusIdentity changes a.
func plusIdentity(a *mat.Dense) *mat.Dense {
	for i := range a.RawMatrix().Rows {
		a.Set(i, i, a.At(i, i)+1)
	}
	return a
}
