package problem

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf-project/spf/internal/series"
	"github.com/spf-project/spf/pkg/process"
)

// MaxStarts bounds the numbers that a fit keeps as starts, since every stage reads them.
const MaxStarts = 100_000

// fitData replaces a data process by the var that fits its file.
func (p *Problem) fitData() error {
	s := p.Spec.Process
	if s.Kind != "data" {
		return nil
	}
	if p.Spec.Time.Horizon != 0 {
		return wrong("time.horizon", "does not apply to a data process, where one row is one step; remove it")
	}
	if err := checkNames("process.columns", s.Reading.Columns); err != nil {
		return err
	}
	if err := checkReading(s.Reading); err != nil {
		return err
	}
	window, err := series.NewWindow("", s.Until)
	if err != nil {
		return errorAt("process.until", "process.until: %w", err)
	}
	data, err := series.ReadFile(s.File, s.Reading, window)
	if errors.Is(err, fs.ErrNotExist) {
		return wrong("process.file", "%s does not exist; a path is relative to the problem file", s.File)
	}
	if err != nil {
		return dataError{err}
	}
	rows, summary := pair(data)
	fit, err := process.Fit(rows)
	if err != nil {
		return errorAt("process.file", "%s: %w", s.File, err)
	}
	summary.File, summary.SpectralRadius = s.File, fit.SpectralRadius()
	starts := rows.Thin(MaxStarts / rows.Width)
	p.Fit = summary
	p.Spec.Process = Process{
		Kind: "var", Names: s.Names, Reading: data.Format,
		Intercept: Vector(fit.Intercept...), Transition: Matrix(fit.Transition), Covariance: Matrix(fit.Covariance),
		Start:  Vector(fit.Start...),
		Starts: Array{[]int{starts.Len(), starts.Width}, starts.Values}, Breaks: append([]int{}, starts.Breaks...),
	}
	return nil
}

// A dataError names its own place, in a data file.
type dataError struct{ error }

func (e dataError) Unwrap() error { return e.error }

func checkReading(format series.Format) error {
	if err := format.Check(); err != nil {
		key, _, _ := strings.Cut(err.Error(), " ") // its messages begin with the key
		return &KeyError{key, err}
	}
	return nil
}

// pair returns the rows that have a complete neighbour in the file. Two rows are
// no neighbours if they lie more than both 14 days and 5 median spacings apart.
func pair(data *series.Series) (*process.Rows, *process.Summary) {
	const fortnight = 14 * 24 * 3600
	spans := make([]int64, len(data.Rows)-1) // in seconds; all zero where there are no dates
	for i := range spans {
		spans[i] = data.Rows[i+1].Time.Unix() - data.Rows[i].Time.Unix()
	}
	longest := float64(fortnight)
	if sorted, n := slices.Sorted(slices.Values(spans)), len(spans); n > 0 {
		longest = max(longest, 5*float64(sorted[(n-1)/2]+sorted[n/2])/2)
	}

	rows, summary := &process.Rows{Width: len(data.Format.Columns)}, &process.Summary{}
	running := false
	for i, span := range spans {
		before, after := data.Rows[i], data.Rows[i+1]
		if before.Values == nil || after.Values == nil {
			running = false
			continue
		}
		if float64(span) > longest {
			running = false
			summary.Gaps++
			continue
		}
		if !running {
			if rows.Len() == 0 {
				summary.First = before.Date
			} else {
				rows.Breaks = append(rows.Breaks, rows.Len())
			}
			rows.Values, running = append(rows.Values, before.Values...), true
		}
		rows.Values, summary.Last = append(rows.Values, after.Values...), after.Date
	}
	summary.Used, summary.LeftOut = rows.Len(), len(data.Rows)-rows.Len()
	summary.Pairs, summary.Columns = rows.Pairs(), rows.Width
	return rows, summary
}
