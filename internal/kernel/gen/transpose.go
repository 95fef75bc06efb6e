package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// transpose writes the transpose of a square of 32 bytes a side. Loads pair the
// halves of rows i and i + side/2; shuffles then finish within each half.
func (t target) transpose() {
	f, name := t.begin("Transpose", "out[i][j] = a[j][i], for a square of 32 bytes a side.")
	fmt.Fprintf(&tables, "transpose: %s,\n", name)
	narrow := target{width: 32, size: t.size}
	half := 16 / t.size
	from, to := newLadder(f.stride(3, a), 2*half), newLadder(f.stride(2, out), 2*half)
	f.nest(2, true, func(at []operand.Op) {
		from.from(at[a])
		to.from(at[out])
		for part := range 2 {
			rows := make([]vec, half)
			for i := range rows {
				row := build.YMM()
				build.VMOVUPS(from.rung(i).Offset(16*part), row.AsX())
				build.VINSERTF128(operand.U8(1), from.rung(i+half).Offset(16*part), row, row)
				rows[i] = vec{row}
			}
			// log₂(half) rounds of interleaving row i with row i + half/2 transpose a square.
			for round := 1; round < half; round *= 2 {
				var next []vec
				for i := range half / 2 {
					next = append(next,
						narrow.apply(build.VUNPCKLPS, build.VUNPCKLPD, rows[i], rows[i+half/2]),
						narrow.apply(build.VUNPCKHPS, build.VUNPCKHPD, rows[i], rows[i+half/2]))
				}
				rows = next
			}
			for i, row := range rows {
				build.VMOVUPS(row[0], to.rung(part*half+i))
			}
		}
	})
}
