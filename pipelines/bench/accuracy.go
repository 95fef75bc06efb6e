//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// accuracy trains with default settings, and scores the follower on fresh paths.
func accuracy(names []string) {
	heading("Problem", "d", "Training, s", "Follower", "`newton`", "`psg`")
	each(names, func(s subject) {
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
	})
}
