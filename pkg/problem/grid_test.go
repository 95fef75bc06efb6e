package problem

import "testing"

func TestAStoredProblemKeepsACoarseGrid(t *testing.T) {
	var spec Spec
	spec.Time.Horizon, spec.Time.Steps, spec.Decision.Size, spec.Objective.F = 1, 4, 1, "(x - xi)^2"
	spec.Process.Kind, spec.Process.Drift, spec.Process.Diffusion, spec.Process.Start = "sde", "-10 * xi", "dw", Number(0)
	for _, spec.Stored = range []bool{false, true} {
		p, err := New(spec)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.CheckGrid(); (err == nil) != spec.Stored {
			t.Errorf("stored %v: %v", spec.Stored, err)
		}
	}
}
