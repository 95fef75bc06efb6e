package kernel

import "unsafe"

// A quad is the portable kernels' vector. The compiler keeps a struct of four fields in registers.
type quad[T Float] struct{ p, q, r, s T }

func (x quad[T]) plusScaled(factor T, y *quad[T]) quad[T] {
	return quad[T]{x.p + factor*y.p, x.q + factor*y.q, x.r + factor*y.r, x.s + factor*y.s}
}

func (x quad[T]) plusProduct(f, y *quad[T]) quad[T] {
	return quad[T]{x.p + f.p*y.p, x.q + f.q*y.q, x.r + f.r*y.r, x.s + f.s*y.s}
}

// quad gathers the first four elements.
func (r row[T]) quad() quad[T] { return quad[T]{*r.at(0), *r.at(1), *r.at(2), *r.at(3)} }

// portableSet has tiles in plain Go, which the planner uses as it does the assembly's.
// Eight sums and their factors fill the registers of the poorest processor.
func portableSet[T Float]() *set {
	s := &set{name: "portable", width: 4 * SizeOf[T](), linearSet: portableLinear[T](), sparseSet: portableSparse[T]()}
	s.tiles[scalarTile][1][1] = portableTile(scalarTileOfOne[T])
	s.tiles[scalarTile][2][1] = portableTile(scalarTileOfTwo[T])
	s.tiles[vectorTile][1][1] = portableTile(vectorTileOfOne[T])
	s.tiles[maskedScalarTile][1][1] = portableTile(maskedTile[T](0))
	s.tiles[maskedVectorTile][1][1] = portableTile(maskedTile[T](SizeOf[T]()))
	s.tiles[scalarTotalTile][1][1] = portableTile(totalTile[T](0))
	s.tiles[vectorTotalTile][1][1] = portableTile(totalTile[T](SizeOf[T]()))
	return s
}

// portableTile puts a tile under the kernel's two outer loops.
func portableTile(tile kernelFunc) kernelFunc {
	return func(l *loops, out, a, b, c unsafe.Pointer) {
		outer, middle := &l.axis[0], &l.axis[1]
		for i := range outer.N {
			for j := range middle.N {
				from := func(first unsafe.Pointer, of int) unsafe.Pointer {
					return unsafe.Add(first, i*outer.Stride[of]+j*middle.Stride[of])
				}
				tile(l, from(out, Out), from(a, A), from(b, B), from(c, C))
			}
		}
	}
}

// lanesOfC returns the lanes of the operand c in row i of a tile.
func lanesOfC[T Float](l *loops, c unsafe.Pointer, i int) row[T] {
	lanes := row[T]{first: unsafe.Add(c, i*l.axis[tileRows].Stride[C])}
	if l.use == vectorTerm || l.use == vectorFactor {
		lanes.step = SizeOf[T]()
	}
	return lanes
}

func (l *loops) hasTerm() bool   { return l.use == vectorTerm || l.use == scalarTerm }
func (l *loops) hasFactor() bool { return l.use >= vectorFactor }

// startRow returns what row i of a tile's sums starts from.
func startRow[T Float](l *loops, c unsafe.Pointer, i int) (sum quad[T]) {
	if l.hasTerm() {
		return lanesOfC[T](l, c, i).quad()
	}
	return sum
}

func finishRow[T Float](l *loops, out, c unsafe.Pointer, i int, sum quad[T]) {
	if l.hasFactor() {
		f := lanesOfC[T](l, c, i).quad()
		sum = quad[T]{sum.p * f.p, sum.q * f.q, sum.r * f.r, sum.s * f.s}
	}
	*(*quad[T])(unsafe.Add(out, i*l.axis[tileRows].Stride[Out])) = sum
}

func scalarTileOfOne[T Float](l *loops, out, a, b, c unsafe.Pointer) {
	sum, along := startRow[T](l, c, 0), l.axis[tileSum]
	for k := range along.N {
		sum = sum.plusScaled(*at[T](a, k*along.Stride[A]), (*quad[T])(unsafe.Add(b, k*along.Stride[B])))
	}
	finishRow(l, out, c, 0, sum)
}

func scalarTileOfTwo[T Float](l *loops, out, a, b, c unsafe.Pointer) {
	first, second := startRow[T](l, c, 0), startRow[T](l, c, 1)
	below, along := unsafe.Add(a, l.axis[tileRows].Stride[A]), &l.axis[tileSum]
	for n, i, j := along.N, 0, 0; n > 0; n, i, j = n-1, i+along.Stride[A], j+along.Stride[B] {
		right := (*quad[T])(unsafe.Add(b, j))
		first, second = first.plusScaled(*at[T](a, i), right), second.plusScaled(*at[T](below, i), right)
	}
	finishRow(l, out, c, 0, first)
	finishRow(l, out, c, 1, second)
}

func vectorTileOfOne[T Float](l *loops, out, a, b, c unsafe.Pointer) {
	sum, along := startRow[T](l, c, 0), l.axis[tileSum]
	for k := range along.N {
		sum = sum.plusProduct((*quad[T])(unsafe.Add(a, k*along.Stride[A])), (*quad[T])(unsafe.Add(b, k*along.Stride[B])))
	}
	finishRow(l, out, c, 0, sum)
}

// totalTile adds up the lanes too. Those of a lie the given bytes apart.
func totalTile[T Float](stepOfA int) kernelFunc {
	return func(l *loops, out, a, b, c unsafe.Pointer) {
		var sum quad[T]
		if l.hasTerm() {
			sum.p = *(*T)(c)
		}
		along := &l.axis[tileSum]
		for n, i, j := along.N, 0, 0; n > 0; n, i, j = n-1, i+along.Stride[A], j+along.Stride[B] {
			for end := j + l.mask; j < end; i, j = i+4*stepOfA, j+4*SizeOf[T]() {
				left := row[T]{first: unsafe.Add(a, i), step: stepOfA}.quad()
				sum = sum.plusProduct(&left, (*quad[T])(unsafe.Add(b, j)))
			}
		}
		*(*T)(out) = (sum.p + sum.r) + (sum.q + sum.s)
	}
}

// maskedTile takes the lanes in use one by one. Those of a lie the given bytes apart.
func maskedTile[T Float](stepOfA int) kernelFunc {
	return func(l *loops, out, a, b, c unsafe.Pointer) {
		size, along, third := SizeOf[T](), l.axis[tileSum], lanesOfC[T](l, c, 0)
		for lane := range l.mask / size {
			var sum T
			if l.hasTerm() {
				sum = *third.at(lane)
			}
			for k := range along.N {
				sum += *at[T](a, lane*stepOfA+k*along.Stride[A]) * *at[T](b, lane*size+k*along.Stride[B])
			}
			if l.hasFactor() {
				sum *= *third.at(lane)
			}
			*at[T](out, lane*size) = sum
		}
	}
}
