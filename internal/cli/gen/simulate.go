package gen

import (
	"fmt"
	"io"

	"github.com/spf-project/spf/internal/cli"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/stream"
)

// simulate writes paths of the problem's process.
func simulate(c *cli.Call, p *problem.Problem) error {
	if err := p.CheckGrid(); err != nil {
		return fmt.Errorf("%s: %w", c.Args[0], err)
	}
	h := stream.NewHeader(p, false, false)
	h.Metadata[stream.KeySeed], h.Metadata[stream.KeyFirstPath] = c.String("seed"), c.String("first-path")
	out, err := c.CreateStream(h)
	if err != nil {
		return err
	}
	// The next block begins at this path and step.
	path, step, end := int64(c.Int("first-path")), 0, int64(c.Int("first-path")+c.Int("paths"))
	return out.End(parallel.Ordered(h.Workers(), func(int) parallel.Worker {
		s := &simulator{generator: p.Generator(), seed: uint64(c.Int("seed")), seen: p.KeepsGaps()}
		encoder := out.NewEncoder()
		return parallel.Worker{
			Take: func() error {
				if path == end {
					return io.EOF
				}
				paths, rows := h.Shape(step)
				s.path, s.step, s.lanes, s.rows = path, step, int(min(int64(paths), end-path)), rows
				if step += rows; step > p.Steps {
					path, step = path+int64(s.lanes), 0
				}
				return nil
			},
			Work: func() (func() error, error) {
				if err := s.fill(); err != nil {
					return nil, err
				}
				return encoder.Prepare(&s.batch), nil
			},
		}
	}))
}

// A simulator fills blocks. The pieces of a long path all go to one simulator.
type simulator struct {
	generator *process.Generator
	seed      uint64
	seen      bool // the table has that column
	batch     stream.Batch

	path              int64 // the next block's first
	step, lanes, rows int
}

func (s *simulator) fill() error {
	b := &s.batch
	if s.step == 0 {
		s.generator.Begin(process.Scenario, s.seed, s.path, s.lanes)
	}
	seen := b.Seen
	if err := s.generator.Next(&b.Block, s.rows); err != nil {
		return err
	}
	for b.Seen = seen[:0]; s.seen && len(b.Seen) < len(b.Xi); {
		b.Seen = append(b.Seen, 1)
	}
	return nil
}
