//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf-project/spf/internal/problemfile"
)

// accuracy trains with default settings, and scores the follower on fresh paths.
func accuracy() {
	subjects := find("least-squares", "least-squares-50", "logistic", "logistic-20", "logistic-100")
	for _, path := range must(filepath.Glob("pipelines/bench/problems/*.toml")) {
		subjects = append(subjects, subject{must(problemfile.Load(path)), strings.TrimSuffix(filepath.Base(path), ".toml"), must(filepath.Abs(path))})
	}
	heading("Problem", "d", "Training, s", "Follower", "`newton`", "`psg`")
	for _, s := range subjects {
		training := shell("spf-train '%s' --quiet -o model.arrow", s.argument)
		shell("spf-gen '%s' --seed 2 | spf-sim -m model.arrow | spf-eval --baselines newton,psg --json > scores.json", s.argument)
		var scores struct {
			Followers map[string]struct {
				Distance json.Number `json:"relative_distance"`
			}
		}
		check(json.Unmarshal(must(os.ReadFile(filepath.Join(scratch, "scores.json"))), &scores))
		fmt.Printf("| %s | %d | %.0f |", s.name, s.D, training.ms/1e3)
		for _, name := range []string{"input", "newton", "psg"} {
			if distance, err := scores.Followers[name].Distance.Float64(); err == nil {
				fmt.Printf(" %.1e |", distance)
			} else {
				fmt.Print(" diverges |")
			}
		}
		fmt.Println()
	}
}
