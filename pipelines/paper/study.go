package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/eval"
)

const (
	small, large, logistic = "least-squares", "least-squares-50", "logistic"
	sampled                = "online" // the method that needs objective.sample; it has no energy, and is not timed
	defaultWidth           = "32"
)

var (
	problems  = []string{small, large, logistic}
	methods   = []string{"spf", "paper", "adjoint", "pdm"}
	followers = append(slices.Clone(methods), sampled, "psg-sampled", "psg", "previous", "predict-correct", "newton")
)

// A key names a follower on a problem.
type key struct{ problem, follower string }

// A study is the results of all experiments.
type study struct {
	seeds, paths int
	runs         map[key][]result    // one for each seed
	timings      map[key]timing      // at the default width
	scaling      map[string][]timing // on the small problem, by method, the fewest parameters first
}

// A result is a follower's scores with one seed. A baseline has no energy and no training.
type result struct {
	relative, energy float64
	distance         line // over time
	training         line // the relative distance on validation paths, over episodes
}

type line struct{ x, y []float64 }

func load(folder string, seeds []string) (*study, error) {
	s := &study{seeds: len(seeds), runs: map[key][]result{}, timings: map[key]timing{}, scaling: map[string][]timing{}}
	for _, problem := range problems {
		for _, method := range append([]string{"baselines"}, methods...) {
			for i, seed := range seeds {
				if method == "pdm" && (problem != small || i > 0) {
					continue // only timed
				}
				if err := s.loadRun(filepath.Join(folder, "runs", problem, method, seed), problem, method); err != nil {
					return nil, err
				}
			}
		}
		for i := 0; i < len(seeds) && problem != logistic; i++ {
			if err := s.loadRun(filepath.Join(folder, "runs", problem, sampled, seeds[i]), problem, sampled); err != nil {
				return nil, err
			}
		}
		for _, method := range methods {
			if err := s.loadTimings(filepath.Join(folder, "timings", problem, method), problem, method); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *study) loadRun(folder, problem, method string) error {
	var scores struct {
		Paths     int
		Followers map[string]struct {
			Relative *float64 `json:"relative_distance"`
		}
	}
	steps, err := readColumns(filepath.Join(folder, "steps.arrow"))
	if err = errors.Join(err, readJSON(filepath.Join(folder, "eval.json"), &scores)); err != nil {
		return err
	}
	s.paths = scores.Paths
	for name, score := range scores.Followers {
		if score.Relative == nil {
			continue // a baseline that failed
		}
		r := result{relative: *score.Relative}
		for i, follower := range steps.texts["follower"] {
			if follower == name && steps.numbers["step"][i] > 0 {
				r.distance.x, r.distance.y = append(r.distance.x, steps.numbers["t"][i]), append(r.distance.y, steps.numbers["distance"][i])
			}
		}
		if name == eval.Input && method == sampled {
			name = method
		} else if name == eval.Input && method != "baselines" {
			var loss struct{ Energy float64 }
			log, err := readColumns(filepath.Join(folder, "training.arrow"))
			if err = errors.Join(err, readJSON(filepath.Join(folder, "loss.json"), &loss)); err != nil {
				return err
			}
			name, r.energy, r.training = method, loss.Energy, line{log.numbers["episode"], log.numbers["relative_distance"]}
		}
		s.runs[key{problem, name}] = append(s.runs[key{problem, name}], r)
	}
	return nil
}

func (s *study) loadTimings(folder, problem, method string) error {
	widths, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, width := range widths {
		var t timing
		if err := readJSON(filepath.Join(folder, width.Name(), "timing.json"), &t); err != nil {
			return err
		}
		if width.Name() == defaultWidth {
			s.timings[key{problem, method}] = t
		}
		if problem == small {
			s.scaling[method] = append(s.scaling[method], t)
		}
	}
	slices.SortFunc(s.scaling[method], func(a, b timing) int { return a.Parameters - b.Parameters })
	return nil
}

// each returns one number of a follower's result with each seed.
func (s *study) each(problem, follower string, number func(result) float64) (values []float64) {
	for _, r := range s.runs[key{problem, follower}] {
		values = append(values, number(r))
	}
	return values
}

func relative(r result) float64 { return r.relative }
func energy(r result) float64   { return r.energy }

// closer is how many times smaller a's mean distance is than b's.
func (s *study) closer(problem, a, b string) float64 {
	return stat.Mean(s.each(problem, b, relative), nil) / stat.Mean(s.each(problem, a, relative), nil)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// columns are an Arrow table's, by name.
type columns struct {
	numbers map[string][]float64
	texts   map[string][]string
}

func readColumns(path string) (columns, error) {
	c := columns{map[string][]float64{}, map[string][]string{}}
	file, err := os.Open(path)
	if err != nil {
		return c, err
	}
	defer file.Close()
	reader, err := table.NewReader(file, path)
	if err != nil {
		return c, err
	}
	defer reader.Close()
	for {
		batch, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, err
		}
		for i, column := range batch.Columns() {
			name := batch.ColumnName(i)
			if table.Depth(column.DataType()) == 0 {
				c.numbers[name] = table.AppendFloats(c.numbers[name], column, 0, column.Len())
				continue
			}
			for row := range column.Len() {
				c.texts[name] = append(c.texts[name], strings.Clone(column.ValueStr(row)))
			}
		}
	}
}
