package eval

import "math"

// moments are a running mean and sum of squared deviations, by Welford's rule.
type moments struct{ mean, squares float64 }

// add takes the nth value; share is 1/n.
func (m *moments) add(x, share float64) {
	delta := x - m.mean
	m.mean += delta * share
	m.squares += delta * (x - m.mean)
}

// estimate is the mean of n values, times a factor.
func (m moments) estimate(n int, factor float64) Estimate {
	return Estimate{defined(factor * m.mean), defined(factor * math.Sqrt(m.squares/float64(n)/float64(n-1)))}
}

// defined turns an infinity into NaN.
func defined(x float64) float64 { return x + 0*x }

// A histogram counts positive numbers by their leading bits: a page for each
// exponent that occurs, and 128 bins to a page.
type histogram struct {
	pages [2048]*[128]int64
	n     int64
}

const binShift = 52 - 7

func (h *histogram) add(x float64) {
	bin := math.Float64bits(math.Abs(x)) >> binShift
	if h.pages[bin/128] == nil {
		h.pages[bin/128] = new([128]int64)
	}
	h.pages[bin/128][bin%128]++
	h.n++
}

// quantile is the middle of the bin in which the counts reach the share q.
func (h *histogram) quantile(q float64) float64 {
	left := max(int64(math.Ceil(q*float64(h.n))), 1)
	for exponent, page := range h.pages {
		if page == nil {
			continue
		}
		for i, count := range page {
			if left -= count; left > 0 {
				continue
			}
			if exponent == 0 {
				return 0
			}
			return defined(math.Float64frombits(uint64(exponent*128+i)<<binShift | 1<<(binShift-1)))
		}
	}
	return math.NaN()
}
