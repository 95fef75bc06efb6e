package malliavin

import (
	"fmt"
	"math"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/parallel"
	"github.com/spf-project/spf/internal/sysmem"
	"github.com/spf-project/spf/pkg/malliavin"
	"github.com/spf-project/spf/pkg/process"
	"github.com/spf-project/spf/pkg/stream"
)

// A worker takes the flow through blocks. The pieces of a path all go to one worker.
type worker struct {
	header  stream.Header
	flow    *malliavin.Runner
	move    []float64 // the optimum's typical step, d
	implier *process.Implier
	encoder *stream.Encoder

	lastX    []float64 // in the row before a block that continues
	repaired []bool    // at one step
	dxi      []float64 // the latest block's column, which the reader does not overwrite
	checked  int       // the step up to which the memory suffices
}

func newWorker(h stream.Header, flow *malliavin.Runner, move []float64, encoder *stream.Encoder) *worker {
	w := &worker{header: h, flow: flow, move: move, encoder: encoder}
	if h.Observed {
		w.implier = process.NewImplier(h.Problem.Process)
	}
	return w
}

func (w *worker) work(b *stream.Batch) (func() error, error) {
	if err := w.prepare(b); err != nil {
		return nil, err
	}
	h, lanes, entries := w.header, b.Lanes, 0
	for step := b.First; step < b.First+b.Rows(); step++ {
		entries += h.Entries(step)
	}
	dx, dxi := h.Width(stream.DX), h.Width(stream.DXi)
	known := h.Whole() && w.flow.DXi.Shared() && lanes*entries*dxi <= len(w.dxi) // from earlier paths
	b.DX, w.dxi = kernel.Resize(b.DX, lanes*entries*dx), kernel.Resize(w.dxi, lanes*entries*dxi)

	lastX, written := w.lastX, 0
	for j := range b.Rows() {
		w.repaired = w.repaired[:0]
		for row := j; row < len(b.Repaired); row += b.Rows() {
			w.repaired = append(w.repaired, b.Repaired[row])
		}
		if err := w.flow.Step(&b.Block, j, w.repaired); err != nil {
			return nil, err
		}
		if lane := w.strays(b.XAt(j), lastX, lanes); lane >= 0 {
			return nil, fmt.Errorf("%s: x is not the decision that this model makes; run spf-sim with the same -m and --solver, and keep its column repaired", b.Place(lane*b.Rows()+j))
		}
		if w.flow.DX.Write(b.DX[written*dx:], entries*dx); !known {
			w.flow.DXi.Write(w.dxi[written*dxi:], entries*dxi)
		}
		written, lastX = written+w.flow.Entries(), b.XAt(j)
	}
	w.lastX = append(w.lastX[:0], lastX...)
	defer func(read []float64) { b.DXi = read }(b.DXi)
	b.DXi = w.dxi
	return w.encoder.Prepare(b), nil
}

// prepare refuses rows whose derivatives can't be had, and gives observed ones the model's Δw.
func (w *worker) prepare(b *stream.Batch) error {
	if p := w.header.Problem; !w.header.Observed {
		if p.S == 0 || w.checked > 0 {
			return nil
		}
		w.checked = w.header.Entries(p.Steps)
		if err := sysmem.Check(malliavin.StateBytes(p, b.Lanes*parallel.Workers(), w.checked)); err != nil {
			return fmt.Errorf("the derivative of the states and history %w; keep fewer entries with --lags", err)
		}
		return nil
	}
	if b.First > 0 && !b.Continues {
		return fmt.Errorf("%s: the derivatives need the path from step 0; give all of its rows", b.Place(0))
	}
	if end := w.header.Entries(b.First + b.Rows()); end > w.checked {
		w.checked = end + end/8
		if err := checkMemory(w.header, end); err != nil {
			return err
		}
	}
	return b.Imply(w.implier, w.header.Problem.Grid())
}

// strays returns a lane whose x was not repaired, and is not the network's own, or −1. Rows may have passed through float32.
func (w *worker) strays(x, lastX []float64, lanes int) int {
	for i, own := range w.flow.Own {
		if own == x[i] || len(w.repaired) > 0 && w.repaired[i%lanes] {
			continue
		}
		if !(math.Abs(own-x[i]) <= 1e-5*(math.Abs(own)+math.Abs(lastX[i]))+1e-2*w.move[i/lanes]) {
			return i % lanes
		}
	}
	return -1
}
