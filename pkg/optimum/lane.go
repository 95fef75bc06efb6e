package optimum

import "github.com/spf-project/spf/internal/kernel"

// getLane copies one lane of a block to v.
func getLane(v, block []float64, lanes, lane int) {
	for i := range v {
		v[i] = block[i*lanes+lane]
	}
}

// setLane copies v to one lane of a block.
func setLane(block, v []float64, lanes, lane int) {
	for i, x := range v {
		block[i*lanes+lane] = x
	}
}

// copyLanes copies the first n lanes of each of the elements from one block to another.
func copyLanes(dst []float64, dstLanes int, src []float64, srcLanes, elements, n int) {
	for i := range elements {
		copy(dst[i*dstLanes:][:n], src[i*srcLanes:])
	}
}

// pick makes a block, in dst's memory, of the lanes first+i of src for each chosen i.
// They ascend, so dst may be src.
func pick(dst, src []float64, elements, lanes, first int, chosen []int) []float64 {
	n := len(chosen)
	dst = kernel.Resize(dst, elements*n)
	for e := range elements {
		to, from := dst[e*n:][:n], src[e*lanes+first:]
		if n > 0 && chosen[n-1] == n-1 {
			copy(to, from)
			continue
		}
		for lane, i := range chosen {
			to[lane] = from[i]
		}
	}
	return dst
}
