package daily

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/spf-project/spf/internal/table"
	"github.com/spf-project/spf/pkg/stream"
)

// Row i is at second i, and has ξ = i. The follower's state is the sum of ξ.
func rowAt(i int) (time.Time, []float64) { return time.Unix(int64(i), 5), []float64{float64(i)} }

func after(i int) stream.Snapshot {
	_, xi := rowAt(i)
	return stream.Snapshot{Step: i, Xi: xi, Values: []float64{float64(i * (i + 1) / 2)}}
}

func followed(rows int) history {
	h := startHistory(0)
	for i := range rows {
		at, xi := rowAt(i)
		h.pass(after(i))
		h.add(i, at, xi)
	}
	return h
}

func TestEveryChangeIsFoundInAHistoryOfBoundedSize(t *testing.T) {
	const rows, longest = 30_000, 30_000 / 500
	h := followed(rows)
	if len(h.Stretches) > maxStretches || len(h.Snapshots) > 2 || len(h.Rows) >= 2*snapshotRows {
		t.Fatalf("%d stretches, %d snapshots, %d rows", len(h.Stretches), len(h.Snapshots), len(h.Rows))
	}
	for _, c := range []struct{ first, change, slack int }{
		{0, 0, 0}, {-3, 1, 0}, {0, 777, longest}, {700, 777, longest}, {rows - 2000, rows - 2000, 0}, {5, rows - 1, 0}, {701, rows, 0},
	} {
		m, got := matcher{history: h}, known
		for i := c.first; got == known; i++ {
			at, xi := rowAt(i)
			if i == c.change {
				xi[0] += 1e-9
			}
			got = m.take(at, xi)
		}
		if from := m.firstStep(m.at); from > c.change || from < c.change-c.slack || (got == unseen) != (c.change == rows) {
			t.Errorf("%+v: verdict %d from step %d", c, got, from)
		}
	}
}

func TestTheLatestRowsCanBeRedone(t *testing.T) {
	for _, rows := range []int{1, 99, 100, 101, 200, 299, 300} {
		for change := max(rows-snapshotRows, 0); change < rows; change++ {
			h := followed(rows)
			if !h.canRewind(change) {
				t.Fatalf("row %d of %d is out of reach", change, rows)
			}
			now, xi := h.rewind(change, 1)
			for _, v := range xi {
				now = stream.Snapshot{Step: now.Step + 1, Xi: []float64{v}, Values: []float64{v + append(now.Values, 0)[0]}}
				h.pass(now)
			}
			if now.Step != change-1 || change > 0 && !reflect.DeepEqual(now, after(change-1)) || len(h.Stretches) != change ||
				len(h.Rows) != now.Step-h.Snapshots[0].Step {
				t.Fatalf("row %d of %d: came to %+v, with %d rows after step %d", change, rows, now, len(h.Rows), h.Snapshots[0].Step)
			}
		}
	}
}

func TestAHistoryIsReadBackOrRefused(t *testing.T) {
	for name, damage := range map[string]func(*stream.History){
		"":                    func(*stream.History) {},
		"a row too few":       func(h *stream.History) { h.Rows = h.Rows[1:] },
		"no snapshot":         func(h *stream.History) { h.Snapshots = nil },
		"an empty snapshot":   func(h *stream.History) { h.Snapshots[1].Values = nil },
		"left behind":         func(h *stream.History) { h.Stretches = h.Stretches[:200] },
		"stretches backwards": func(h *stream.History) { slices.Reverse(h.Stretches[:2]) },
	} {
		want := &stream.State{Snapshot: after(249), History: followed(250).History}
		damage(want.History)
		rows, _ := want.Table()
		var file bytes.Buffer
		w, _ := table.NewWriter(&file, table.Stream, rows.Schema(), table.Options{})
		if w.Write(rows) != nil || w.Close() != nil {
			t.Fatal("cannot write the state")
		}
		if got, err := stream.ReadState(stream.Input{Name: "state", Reader: &file}); name == "" && !reflect.DeepEqual(got, want) || name != "" && err == nil {
			t.Errorf("%q: %v", name, err)
		}
	}
}
