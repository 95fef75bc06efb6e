//go:build unix

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/sysmem"
)

// A cost is what a command took: its time, and the peak memory of its largest process.
type cost struct{ ms, megabytes float64 }

// shell runs a pipeline once in the scratch folder.
func shell(format string, args ...any) cost {
	line := fmt.Sprintf(format, args...)
	command := exec.Command("bash", "-o", "pipefail", "-c", line)
	command.Dir, command.Stderr = scratch, os.Stderr
	began := time.Now()
	if err := command.Run(); err != nil {
		check(fmt.Errorf("%s: %w", line, err))
	}
	return cost{time.Since(began).Seconds() * 1e3, sysmem.Peak(command.ProcessState) / (1 << 20)}
}

// median is the middle of n measurements, by time.
func median(n int, measure func() cost) cost {
	costs := make([]cost, n)
	for i := range costs {
		costs[i] = measure()
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(math.Copysign(1, a.ms-b.ms)) })
	return costs[n/2]
}

// episode is what one more episode adds to a whole run of spf-train, validation included.
func episode(s subject, flags string) cost {
	run := func(episodes int) cost {
		return shell("spf-train '%s' %s --episodes %d --quiet -o /dev/null", s.argument, flags, episodes)
	}
	const few, most, spanMs = 3, 100_000, 2000
	more := 3
	for base := run(few).ms; run(few+more).ms-base < spanMs/4; {
		if more *= 3; more > most {
			check(errors.New("training takes no longer with more episodes, so it has none to time"))
		}
	}
	more *= 2
	return median(5, func() cost {
		short, long := run(few), run(few+more)
		return cost{(long.ms - short.ms) / float64(more), long.megabytes}
	})
}

// peakRate is the most float32 multiply-adds a second that all threads reach on a product in the first-level cache.
func peakRate() (best float64) {
	const n, lanes, repeats = 48, 64, 20_000
	product := kernel.Product[float32]([]kernel.Axis{{N: n, Stride: [4]int{lanes, n}}, {N: n, Stride: [4]int{0, 1, lanes}}},
		kernel.Axis{N: lanes, Stride: [4]int{1, 0, 1}}, kernel.NoC)
	for range 10 {
		began := time.Now()
		check(parallel.For(parallel.Workers(), func(_, _ int) error {
			w, x, y := kernel.Aligned[float32](n*n), kernel.Aligned[float32](n*lanes), kernel.Aligned[float32](n*lanes)
			for range repeats {
				product.Run(&y[0], &w[0], &x[0], nil)
			}
			return nil
		}))
		best = max(best, float64(parallel.Workers())*n*n*lanes*repeats/time.Since(began).Seconds())
	}
	return best
}

// multiplyAdds counts what the paper's algorithm needs in its networks and flows
// for one step of one path, by the cheaper of the two ways to carry the flows.
// Work that is repeated to save memory, and the objective, are not counted.
func multiplyAdds(s subject, flows, reverse bool) float64 {
	d, k, directions := float64(s.D), float64(s.K), float64(s.K*(s.Steps-1))/2
	trunks := 2 * ((d+1)*32 + 2*32*32)
	count := trunks + 32*d*(1+k)
	if tangent := trunks + 2*32*d; flows { // the diffusion's last layer meets Δw before the directions
		count += min(directions*tangent, d*tangent+d*d*directions)
	}
	if reverse {
		count *= 3
	}
	return count
}
