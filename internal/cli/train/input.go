package train

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/stream"
	"github.com/spf-project/spf/pkg/train"
)

// readInput reads the problem, with the scenarios if the input is a table.
func readInput(c *cli.Call) (*problem.Problem, *train.Scenarios, error) {
	if len(c.Args) == 1 && c.Args[0] != "-" && !isTable(c, c.Args[0]) {
		if c.IsSet("problem") {
			return nil, nil, cli.Usagef("--problem is for a table of scenarios, and %s is none", c.Args[0])
		}
		p, err := c.LoadProblem(c.Args[0])
		return p, nil, err
	}
	r, err := c.OpenStream(stream.Options{Need: []string{stream.DW}})
	if err != nil {
		return nil, nil, err
	}
	var (
		s     train.Scenarios
		block stream.Block
		rows  int
	)
	for {
		if err := r.Next(&block); errors.Is(err, io.EOF) {
			return r.Problem, &s, nil
		} else if err != nil {
			return nil, nil, err
		}
		if len(s.Xi)+len(block.Xi) > cap(s.Xi) {
			if err := sysmem.Check(12 * float64(len(s.DW)+len(s.Xi))); err != nil {
				return nil, nil, fmt.Errorf("%s: holding more than %d paths %w; give fewer --paths, or train on the problem file", r.Name(), len(s.Paths), err)
			}
		}
		s.DW, s.Xi = append(s.DW, block.DW...), append(s.Xi, block.Xi...)
		for range block.Paths {
			if !block.Continues {
				s.Paths = append(s.Paths, [2]int{rows, rows})
			}
			rows += block.Len
			s.Paths[len(s.Paths)-1][1] = rows
		}
	}
}

// isTable reports whether a path holds Arrow. A pipe, which cannot be read twice, is taken to.
func isTable(c *cli.Call, path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err == nil && !info.IsDir()
	}
	in, _, err := c.Open(path)
	if err != nil {
		return false
	}
	start, _ := bufio.NewReader(in).Peek(16)
	return table.IsArrow(start)
}
