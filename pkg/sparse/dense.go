package sparse

import "github.com/spf-project/spf/internal/kernel"

// A DenseLDL is L·D·Lᵀ for a dense symmetric matrix that needs no pivoting. It can gain and lose rows.
type DenseLDL struct {
	n, stride int
	l         []float64 // by columns: Dⱼ at j·stride + j, and L below it
	starts    []int     // of the columns
	work      []float64
}

// Len is the number of rows.
func (f *DenseLDL) Len() int { return f.n }

// column is Dⱼ, and L's column below it.
func (f *DenseLDL) column(j int) []float64 { return f.l[j*f.stride+j : j*f.stride+f.n] }

// Resize sets the number of rows. It keeps the factor of those that stay.
func (f *DenseLDL) Resize(n int) {
	if n > f.stride {
		stride := max(n, f.stride*3/2) | 7 + 1
		l := kernel.Aligned[float64](stride * stride)
		for j := range f.n {
			copy(l[j*stride+j:], f.column(j))
		}
		f.l, f.stride, f.work, f.starts = l, stride, make([]float64, stride), make([]int, stride)
		for j := range f.starts {
			f.starts[j] = j * stride
		}
	}
	f.n = n
}

// finish turns column j of the matrix into that of the factor, given those before it.
func (f *DenseLDL) finish(j int) {
	column, weights := f.column(j), f.work[:j]
	for k := range weights {
		weights[k] = -f.l[k*f.stride+j] * f.l[k*f.stride+k]
	}
	kernel.Combine(column, weights, f.l[j:], f.starts)
	inverse := 1 / column[0]
	for i := range column[1:] {
		column[i+1] *= inverse
	}
}

// Append adds a last row, whose last entry is on the diagonal. It overwrites row.
func (f *DenseLDL) Append(row []float64) {
	n := f.n
	f.forward(row[:n])
	f.Resize(n + 1)
	pivot := row[n]
	for j, v := range row[:n] {
		l := v / f.l[j*f.stride+j]
		f.l[j*f.stride+n], pivot = l, pivot-l*v
	}
	f.l[n*f.stride+n] = pivot
}

// Remove takes out row and column p. The rows after it absorb its term Dₚ·l·lᵀ.
func (f *DenseLDL) Remove(p int) {
	weight, l := f.column(p)[0], f.work[:f.n-p-1]
	copy(l, f.column(p)[1:])
	for j := range p {
		column := f.column(j)[p-j:]
		copy(column, column[1:])
	}
	for j := p + 1; j < f.n; j++ {
		column, v := f.column(j), l[0]
		pivot := column[0] + weight*v*v
		l = l[1:]
		kernel.AddScaled(l, -v, column[1:])
		kernel.AddScaled(column[1:], weight*v/pivot, l)
		weight, column[0] = weight*column[0]/pivot, pivot
		copy(f.l[(j-1)*(f.stride+1):], column)
	}
	f.n--
}

// Negatives counts the negative eigenvalues, or is −1 if a pivot is zero or not finite.
func (f *DenseLDL) Negatives() (count int) {
	for j := range f.n {
		switch pivot := f.l[j*f.stride+j]; {
		case !usable(pivot):
			return -1
		case pivot < 0:
			count++
		}
	}
	return count
}

func usable(pivot float64) bool { return pivot != 0 && pivot-pivot == 0 }

func (f *DenseLDL) forward(v []float64) {
	for j := range len(v) - 1 {
		if v[j] != 0 {
			kernel.AddScaled(v[j+1:], -v[j], f.l[j*f.stride+j+1:])
		}
	}
}

// Solve overwrites v with the inverse times v.
func (f *DenseLDL) Solve(v []float64) {
	f.forward(v[:f.n])
	for j := f.n - 1; j >= 0; j-- {
		column := f.column(j)
		v[j] = v[j]/column[0] - kernel.Inner(column[1:], v[j+1:])
	}
}

// AppendTo appends the factor's numbers, of which there are n(n + 1)/2.
func (f *DenseLDL) AppendTo(numbers []float64) []float64 {
	for j := range f.n {
		numbers = append(numbers, f.column(j)...)
	}
	return numbers
}

// Set takes the numbers that AppendTo gave for n rows.
func (f *DenseLDL) Set(n int, numbers []float64) {
	f.Resize(n)
	for j := range n {
		numbers = numbers[copy(f.column(j), numbers):]
	}
}
