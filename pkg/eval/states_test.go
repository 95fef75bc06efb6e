package eval

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/pkg/follower/baseline"
)

const tank = `
time = {horizon = 2, steps = 2}
decision.size = 1
process = {kind = "ou", reversion = 0, volatility = 1}
state.tank = {start = 1, next = "tank + x"}
objective.f = "sum((x + tank - xi)^2)"
constraints.most = "x + tank <= 5"
outputs = {level = "tank", price = "dual(most)"}`

func TestBaselinesThatCannotKeepConstraintsAreRefused(t *testing.T) {
	p := must(problemfile.Parse(tank, "tank", ""))
	if _, err := New(p, []string{"psg"}); err == nil || !strings.Contains(err.Error(), "psg keeps only to") || slices.Contains(baseline.Names(p), "psg") {
		t.Errorf("got %v, and %v apply", err, baseline.Names(p))
	}
}
