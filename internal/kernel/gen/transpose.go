package main

// transpose writes out[i][j] = a[j][i], for a square of 32 bytes a side, which is four of 16.
// A register of 32 bytes takes rows of two of those at once; shuffles then finish within each.
func (t target) transpose() {
	name := t.prefix + "Transpose"
	t.tablef("transpose: %s,\n", name)
	half, pieces := 16/t.size, min(t.width, 32)/16
	t.kernel(name, func() {
		f := t.begin()
		from, to := t.newLadder(f.stride(3, a), 2*half), t.newLadder(f.stride(2, out), 2*half)
		f.nest("square", 2, true, func(at []word) {
			from.from(at[a])
			to.from(at[out])
			for across := range 2 {
				for down := 0; down < 2; down += pieces {
					rows := make(vec, half)
					for i := range rows {
						var places []address
						for piece := range pieces {
							places = append(places, from.rung((down+piece)*half+i).plus(16*across))
						}
						rows[i] = t.m.loadPieces(places)
					}
					for i, row := range t.transposeRows(rows) {
						t.m.store(row, to.rung(across*half+i).plus(16*down), nil)
					}
				}
			}
		})
	})
}

// transposeRows interleaves row i with row i + n/2. After log₂ n rounds a square is transposed.
func (t target) transposeRows(rows vec) vec {
	n := len(rows)
	for round := 1; round < n; round *= 2 {
		var next vec
		for i := range n / 2 {
			next = append(next, t.m.interleave(rows[i], rows[i+n/2], false), t.m.interleave(rows[i], rows[i+n/2], true))
		}
		rows = next
	}
	return rows
}
