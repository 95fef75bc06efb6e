package problemfile

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf-project/spf/pkg/problem"
)

// Every stage reads its problem as it starts, and the TOML parser spends most of its
// time on a tree node for each number. So plain matrices are lifted out beforehand.

// liftedKey is the one key of the table that stands in for a lifted matrix.
const liftedKey = "lifted matrix"

// lift returns text with each matrix that is written a row a line replaced by
// a table that holds the matrix's index.
func lift(text []byte) (rest []byte, matrices map[int64]problem.Array) {
	matrices = map[int64]problem.Array{}
	for {
		before, after, found := bytes.Cut(text, []byte("= [\n"))
		if rest = append(rest, before...); !found {
			return rest, matrices
		}
		if matrix, tail := plainMatrix(after); tail != nil {
			rest, text = fmt.Appendf(rest, "= {%q = %d}\n", liftedKey, len(matrices)), tail
			matrices[int64(len(matrices))] = matrix
		} else {
			rest, text = append(rest, "= [\n"...), after
		}
	}
}

// plainMatrix reads lines like "[1, -2.5]," up to a line "]". The tail is nil if it meets anything else.
func plainMatrix(text []byte) (matrix problem.Array, tail []byte) {
	var rows [][]byte
	comma, cols := []byte(","), 0
	for !bytes.HasPrefix(text, []byte("]\n")) {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		line, opens := bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte("["))
		line, closes := bytes.CutSuffix(line, []byte("],"))
		cells := bytes.Count(line, comma) + 1
		if !opens || !closes || cells != cmp.Or(cols, cells) {
			return problem.Array{}, nil
		}
		rows, cols, text = append(rows, line), cells, rest
	}
	data := make([]float64, 0, len(rows)*cols)
	for _, row := range rows {
		for cell := range bytes.SplitSeq(row, comma) {
			cell = bytes.TrimPrefix(cell, []byte(" "))
			v, err := strconv.ParseFloat(string(cell), 64)
			if err != nil || cell[len(cell)-1]-'0' > 9 { // not inf or nan, which Go spells in more ways
				return problem.Array{}, nil
			}
			data = append(data, v)
		}
	}
	if len(rows) == 0 {
		return problem.Array{}, nil
	}
	return problem.Array{Shape: []int{len(rows), cols}, Data: data}, text[2:]
}
