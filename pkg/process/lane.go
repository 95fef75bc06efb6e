package process

import (
	"slices"

	"github.com/spf-project/spf/internal/kernel"
)

// Lane returns one lane of a block's values, in dst if that has room.
func Lane(dst, values []float64, lanes, lane int) []float64 {
	dst = kernel.Resize(dst, len(values)/lanes)
	if lanes == 1 {
		copy(dst, values)
		return dst
	}
	for i := range dst {
		dst[i] = values[i*lanes+lane]
	}
	return dst
}

// SetLane undoes Lane.
func SetLane(values, from []float64, lanes, lane int) {
	for i, v := range from {
		values[i*lanes+lane] = v
	}
}

// PickLanes is Lane, but appends to dst.
func PickLanes(dst, values []float64, lanes, lane int) []float64 {
	dst = slices.Grow(dst, len(values)/lanes)
	return dst[:len(dst)+len(Lane(dst[len(dst):], values, lanes, lane))]
}
