package process

import (
	"math/rand/v2"
	"slices"
)

// A Domain is a use of random numbers. No two domains share a path, whatever their seeds.
type Domain uint8

// The domains.
const (
	Scenario Domain = iota // what spf-gen writes
	Training
	Validation
	Tuning
	_      // a number is part of each seed, so none is given to another use
	sample // the eps of a sampled objective
)

// MaxPath bounds the numbers of paths; the bits above it hold the domain.
const MaxPath = 1 << 60

// Noise draws standard normal numbers for a block of paths, each from its own
// generator. The zero value is ready for use.
type Noise struct {
	sources []rand.PCG
}

func (n *Noise) resize(lanes int) { n.sources = slices.Grow(n.sources[:0], lanes)[:lanes] }

// seed starts a lane. Three Feistel rounds scatter (seed, domain, path) over
// the generator's states, and never send two of them to the same one.
func (n *Noise) seed(lane int, domain Domain, seed uint64, path int64) {
	key := uint64(domain)*MaxPath | uint64(path)
	seed ^= mix(key)
	key ^= mix(seed)
	seed ^= mix(key)
	n.sources[lane].Seed(seed, key)
}

// mix is the output function of SplitMix64.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// draw fills dst, [element][lane], with the next normal numbers of each lane, times scale.
func (n *Noise) draw(dst []float64, scale float64) {
	lanes := len(n.sources)
	for lane := range lanes {
		random := rand.New(&n.sources[lane])
		for i := lane; i < len(dst); i += lanes {
			dst[i] = scale * random.NormFloat64()
		}
	}
}

// Eps fills dst, [element][lane], with numbers that depend on (seed, path, step) alone.
func (n *Noise) Eps(dst []float64, seed uint64, paths []int64, step int) {
	n.resize(len(paths))
	for lane, path := range paths {
		n.seed(lane, sample, mix(seed)+uint64(step), path)
	}
	n.draw(dst, 1)
}
