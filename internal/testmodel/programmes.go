package testmodel

import (
	"fmt"
	"testing"

	"github.com/spf-project/spf/internal/problemfile"
)

// Programmes have constraints, kinks, states or history, and limits and weights that move. The first two have only states.
func Programmes(t testing.TB) (cases []Case) {
	const near, held = "sum((x - xi)^2) + 0.2*sum(x)^4", "\nstate.held = {start = [0.2, 0.3, 0.5], next = 'x'}"
	for _, c := range []struct {
		name    string
		size    int
		f, rest string
	}{
		{"a state", 3, near + " + dot(x, tank)", "state.tank = {start = [0.1, 0, 0], next = '0.8*sin(tank) + x*xi + t'}"},
		{"history", 3, "sum((x - ewm(xi, 0.6))^2 + (x - lag(x, 2))^4) + x[0]*sum(window(xi[1], 3))", ""},
		{"held at a kink", 3, near + " + 0.4*sum(abs(x - held))", "decision.lower = 0\nconstraints.all = 'sum(x) == 1'" + held},
		{"a cap on turnover", 3, near, "constraints.cap = 'sum(abs(x - held)) <= 0.3 + 0.1*tanh(xi[0])'" + held},
		{"moving limits", 3, near, "constraints.own = '0.3*xi[0] - 0.2 <= xi[1] - 2*x <= 0.1 + 0.3*xi[0]'"},
		{"moving rows", 3, near, "constraints.ball = 'dot(x, x) <= 0.1*exp(xi[0])'\nconstraints.plane = 'dot(x, cos(xi)) >= 0.1*sin(xi[2])'"},
		{"moving weights", 3, near + " + 0.3*exp(xi[1])*sum(max(0.1 - 2*x, 0)) + 0.2*exp(xi[0])*abs(x[0] - x[1] + xi[2]) + 0.1*exp(xi[2])*abs(x[2])", ""},
		{"a linear programme", 3, "dot(x, xi - 1)", "decision.lower = 0\nconstraints.all = 'dot(x, exp(xi)) <= 1'"},
		{"low rank", 150, "sum((x - xi[0]*cos(cumsum(0*x + 1)))^2) + (sum(x) - xi[1])^4", "constraints.top = 'x <= 0.1 + xi[2]^2'"},
	} {
		p, err := problemfile.ParseResolved(fmt.Sprintf(`
			time = {horizon = 0.5, steps = 5}
			decision.size = %d
			objective.f = %q
			process = {kind = 'ou', reversion = 0.5, mean = 0, start = [0.2, -0.1, 0.4], volatility = [[0.9, 0.2], [-0.3, 0.8], [0.5, -0.6]]}
			%s`, c.size, c.f, c.rest), c.name)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, Case{c.name, p, "euler"})
	}
	return cases
}
