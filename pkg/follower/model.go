package follower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/pkg/graph"
	"github.com/spf-project/spf/pkg/problem"
	"github.com/spf-project/spf/pkg/sde"
)

// The neural followers, as Settings.Follower names them.
const (
	Paper    = "paper"
	Tracking = "tracking"
)

// architectures gives each neural follower's xⱼ.
var architectures = map[string]func(n *network) graph.Value{
	Paper:    paperStep,
	Tracking: trackingStep,
}

// Limits on a network.
const (
	MaxWidth       = 4096
	MaxDepth       = 64
	MaxCorrections = 64
)

// Settings say what a model is, and how it was trained.
type Settings struct {
	Follower    string `json:"follower"`
	Solver      string `json:"solver"`
	Width       int    `json:"width"`
	Depth       int    `json:"depth"`
	Corrections int    `json:"corrections"`

	Method   string `json:"method"`
	Loss     string `json:"loss"`
	Episodes int    `json:"episodes"`
	Paths    int    `json:"paths"`
	Seed     uint64 `json:"seed"`
}

// A Tensor is a named matrix, row by row.
type Tensor struct {
	Name       string
	Rows, Cols int
	Data       []float64
}

// A Model is a neural follower of one problem.
type Model struct {
	Problem  *problem.Problem
	Settings Settings
	Tensors  []Tensor // what the pilot measured, and the weights
}

// Tensor returns a tensor's numbers, or nil if there is none of that name.
func (m *Model) Tensor(name string) []float64 { return m.find(name).Data }

func (m *Model) find(name string) Tensor {
	if i := slices.IndexFunc(m.Tensors, func(t Tensor) bool { return t.Name == name }); i >= 0 {
		return m.Tensors[i]
	}
	return Tensor{}
}

// With returns a copy of the model that has the given tensors too, in place of any of the same name.
func (m *Model) With(tensors ...Tensor) *Model {
	kept := slices.DeleteFunc(slices.Clone(m.Tensors), func(old Tensor) bool {
		return slices.ContainsFunc(tensors, func(t Tensor) bool { return t.Name == old.Name })
	})
	return &Model{m.Problem, m.Settings, append(kept, tensors...)}
}

// On returns the same model for a compatible problem, such as a stream's.
func (m *Model) On(p *problem.Problem) *Model { return &Model{p, m.Settings, m.Tensors} }

// AnyStep reports whether the model runs on grids with another h than its own.
func (m *Model) AnyStep() bool { return m.Settings.Follower == Paper }

// Check reports whether a network can be built from the settings for the problem.
func (s Settings) Check(p *problem.Problem) error {
	solver, err := sde.ByName(s.Solver)
	switch {
	case err != nil:
		return err
	case solver.Order() > 0.5 && p.K > 1:
		return fmt.Errorf("a network's %d noises do not commute: %w", p.K, sde.ErrNotCommuting)
	case architectures[s.Follower] == nil:
		return fmt.Errorf("there is no neural follower %q", s.Follower)
	}
	return errors.Join(within("width", s.Width, 1, MaxWidth), within("depth", s.Depth, 1, MaxDepth),
		within("corrections", s.Corrections, 0, MaxCorrections))
}

func within(name string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%s is %d; it must be from %d to %d", name, n, least, most)
	}
	return nil
}

// Check reports whether the tensors fit the settings and the problem.
func (m *Model) Check() error {
	if err := m.Settings.Check(m.Problem); err != nil {
		return err
	}
	if err := m.holds(pilotTensors(m.Problem)); err != nil {
		return err
	}
	var weights []Tensor
	for _, w := range m.Trainable().Weights {
		weights = append(weights, w.Tensor)
	}
	return m.holds(weights)
}

func (m *Model) holds(wanted []Tensor) error {
	for _, want := range wanted {
		switch t := m.find(want.Name); {
		case t.Name == "" || t.Rows != want.Rows || t.Cols != want.Cols || len(t.Data) != t.Rows*t.Cols:
			return fmt.Errorf("the model needs a %d×%d tensor %q, and has none", want.Rows, want.Cols, want.Name)
		case !kernel.Finite(t.Data):
			return fmt.Errorf("the model's tensor %q is not finite", t.Name)
		}
	}
	return nil
}
