package malliavin

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/follower"
	"github.com/spf-project/spf/pkg/malliavin"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/stream"
)

// A worker takes the flow through blocks. The pieces of a path all go to one worker.
type worker struct {
	header  stream.Header
	flow    *malliavin.Runner
	move    []float64 // the optimum's typical step, d
	implier *stream.Implier
	encoder *stream.Encoder

	lanes   process.Block
	lastX   []float64 // in the row before a block that continues
	own     []float64 // the model's decisions at one step
	checked int       // the step up to which the memory suffices
}

func newWorker(h stream.Header, flow *malliavin.Runner, move []float64, encoder *stream.Encoder) *worker {
	w := &worker{header: h, flow: flow, move: move, encoder: encoder}
	if h.Observed {
		w.implier = stream.NewImplier(h, h.Problem.Process)
	}
	return w
}

func (w *worker) work(b *stream.Block) (func() error, error) {
	if err := w.prepare(b); err != nil {
		return nil, err
	}
	h, lanes, entries := w.header, len(b.Paths), 0
	for step := b.First; step < b.First+b.Len; step++ {
		entries += h.Entries(step)
	}
	dx, dxi := h.Width(stream.DX), h.Width(stream.DXi)
	b.DX, b.DXi = kernel.Resize(b.DX, lanes*entries*dx), kernel.Resize(b.DXi, lanes*entries*dxi)
	b.ToLanes(&w.lanes)
	w.own = kernel.Resize(w.own, lanes*h.Problem.D)

	lastX, written := w.lastX, 0
	for j := range b.Len {
		if b.First+j == 0 {
			w.flow.Start()
		} else {
			if err := w.flow.Step(follower.TickAt(h.Problem, &w.lanes, j), lastX, w.own); err != nil {
				return nil, err
			}
			if lane := w.strays(w.lanes.XAt(j), lastX); lane >= 0 {
				return nil, fmt.Errorf("%s: x is not the decision that this model makes; run spf-sim with the same -m and --solver", b.Place(lane*b.Len+j))
			}
			w.flow.DX.Write(b.DX[written*dx:], entries*dx)
			w.flow.DXi.Write(b.DXi[written*dxi:], entries*dxi)
			written += w.flow.Entries()
		}
		lastX = w.lanes.XAt(j)
	}
	w.lastX = append(w.lastX[:0], lastX...)
	return w.encoder.Prepare(b), nil
}

// prepare refuses rows that have no derivative, and gives observed ones the model's Δw.
func (w *worker) prepare(b *stream.Block) error {
	if row := slices.Index(b.Repaired, true); row >= 0 {
		return fmt.Errorf("%s: the decision was repaired by the exact solver, so it has no derivative under the model; run spf-sim with --tolerance off", b.Place(row))
	}
	if !w.header.Observed {
		return nil
	}
	if b.First > 0 && !b.Continues {
		return fmt.Errorf("%s: the derivatives need the path from step 0; give all of its rows", b.Place(0))
	}
	if end := w.header.Entries(b.First + b.Len); end > w.checked {
		w.checked = end + end/8
		if err := checkMemory(w.header, end); err != nil {
			return err
		}
	}
	return w.implier.Fill(b)
}

// strays returns a lane whose x is not the model's own, or −1. Rows may have passed through float32.
func (w *worker) strays(x, lastX []float64) int {
	lanes := len(x) / len(w.move)
	for i, own := range w.own {
		if own != x[i] && !(math.Abs(own-x[i]) <= 1e-5*(math.Abs(own)+math.Abs(lastX[i]))+1e-2*w.move[i/lanes]) {
			return i % lanes
		}
	}
	return -1
}
