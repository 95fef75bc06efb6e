// Package folder writes a problem as people keep one: problem.toml, with its arrays beside it.
package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf-project/spf/pkg/sparse"
)

// Problem is the name of a folder's problem file.
const Problem = "problem.toml"

// Files are a folder's contents, by name.
type Files map[string][]byte

// Text adds the problem file, from a template in which "add" sums integers and "repeat" lists n copies of a number.
func (f Files) Text(text string, values any) error {
	parsed, err := template.New(Problem).Option("missingkey=error").Funcs(template.FuncMap{
		"add":    func(a, b int) int { return a + b },
		"repeat": func(n int, v string) string { return "[" + strings.Join(slices.Repeat([]string{v}, n), ", ") + "]" },
	}).Parse(text)
	if err != nil {
		return err
	}
	var filled strings.Builder
	err = parsed.Execute(&filled, values)
	f[Problem] = []byte(filled.String())
	return err
}

// Dense adds NAME.csv, with so many values on a line. One column is a vector.
func (f Files) Dense(name string, cols int, values []float64) {
	var text []byte
	for row := range slices.Chunk(values, cols) {
		for _, v := range row {
			text = append(strconv.AppendFloat(text, v, 'g', -1, 64), ',')
		}
		text[len(text)-1] = '\n'
	}
	f[name+".csv"] = text
}

// Sparse adds NAME.mtx.
func (f Files) Sparse(name string, m *sparse.Matrix) {
	text := fmt.Appendf(nil, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", m.Rows, m.Cols, len(m.Value))
	m.Each(func(row, col int32, value float64) { text = fmt.Appendf(text, "%d %d %v\n", row+1, col+1, value) })
	f[name+".mtx"] = text
}

// Write saves the files in a folder, and returns the path of the problem file.
func (f Files) Write(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, Problem), nil
}
