//go:build unix

package cmd_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// These cases have gone wrong in other SDE tools.

// scalar writes p.toml, a problem on one process.
func (f folder) scalar(horizon float64, steps int, process string) {
	f.write("p.toml", fmt.Sprintf("time = {horizon = %g, steps = %d}\ndecision.size = 1\nobjective.f = '(x - xi)^2'\nprocess = {%s}\n", horizon, steps, process))
}

// numbers returns what a script writes, a number a line.
func (f folder) numbers(script string) (values []float64) {
	f.Helper()
	for _, word := range strings.Fields(f.run(script)) {
		v, err := strconv.ParseFloat(word, 64)
		f.check(err)
		values = append(values, v)
	}
	return values
}

// final returns ξ at the last step of p.toml's paths.
func (f folder) final(paths, steps int) []float64 {
	f.Helper()
	values := f.numbers(fmt.Sprintf("spf-gen p.toml --paths %d --format csv | grep '^[0-9]*,%d,' | cut -d, -f5", paths, steps))
	if len(values) != paths {
		f.Fatalf("%d of %d paths came", len(values), paths)
	}
	return values
}

// near checks the mean of a sample to four standard errors.
func (f folder) near(what string, sample []float64, want float64) {
	f.Helper()
	mean, deviation := stat.MeanStdDev(sample, nil)
	if !(math.Abs(mean-want) <= 4*stat.StdErr(deviation, float64(len(sample)))) {
		f.Errorf("%s is %.4g, want %.4g", what, mean, want)
	}
}

// fails checks that a script exits with 1 and says each of the words.
func (f folder) fails(script string, words ...string) {
	f.Helper()
	cmd := f.command(script)
	_ = cmd.Run()
	message := fmt.Sprint(cmd.Stderr)
	if cmd.ProcessState.ExitCode() != 1 || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(message, w) }) {
		f.Errorf("%s: exit %d, %q; want %q", script, cmd.ProcessState.ExitCode(), message, words)
	}
}

func TestTheLastTimeIsTheHorizon(t *testing.T) {
	f := newFolder(t)
	f.scalar(0.07, 7, "kind = 'ou', reversion = 1, mean = 0, volatility = 1, start = [1]")
	if times := f.numbers("spf-gen p.toml --paths 1 --format csv | tail -n +2 | cut -d, -f3"); len(times) != 8 || times[7] != 0.07 {
		t.Errorf("times %v", times)
	}
}

func TestTheUnitOfTimeDoesNotMatter(t *testing.T) {
	f := newFolder(t)
	path := func(unit float64) []float64 {
		f.scalar(unit, 20, fmt.Sprintf("kind = 'ou', reversion = %g, mean = 0, volatility = %g, start = [1]", 2/unit, 0.1/math.Sqrt(unit)))
		return f.numbers("spf-gen p.toml --paths 1 | spf-sim --follower optimum --format csv | tail -n +2 | cut -d, -f6")
	}
	if a, b := path(1), path(1e-11); len(a) != 21 || !floats.EqualApprox(a, b, 1e-12) {
		t.Errorf("%v\n%v", a, b)
	}
}

func TestStiffProcessesFailByName(t *testing.T) {
	f := newFolder(t)
	f.scalar(1, 100, "kind = 'ou', reversion = 1000, mean = 0, volatility = 1, start = [1]")
	f.fails("spf-gen p.toml", "p.toml:", "steps")
	f.scalar(10, 1000, "kind = 'sde', drift = '-1000 * xi', diffusion = 'dw', noises = 1, start = 1, solver = 'euler'")
	f.fails("spf-gen p.toml | spf-sim --follower previous", "p.toml:", "set time.steps to at least")
}

func TestCIRAtZero(t *testing.T) {
	f := newFolder(t)
	f.scalar(1, 400, "kind = 'sde', drift = '0.5 * (0.04 - xi)', diffusion = 'sqrt(max(xi, 0)) * dw', noises = 1, start = 0.04")
	f.near("the mean", f.final(2000, 400), 0.04)
}

func TestGBMIsIto(t *testing.T) {
	f := newFolder(t)
	for _, solver := range []string{"euler", "milstein"} {
		f.scalar(1, 100, "kind = 'sde', drift = '1.2 * xi', diffusion = '1.1 * xi * dw', noises = 1, start = 1, solver = '"+solver+"'")
		f.near(solver+"'s mean", f.final(5000, 100), 3.32)
	}
}

func TestOUVariance(t *testing.T) {
	f := newFolder(t)
	f.scalar(0.5, 100, "kind = 'ou', reversion = 2, mean = 0, volatility = 0.5, start = [0]")
	squares := f.final(8000, 100)
	floats.Mul(squares, squares)
	f.near("the variance", squares, 0.05404)
}

func TestTooFewRowsToFit(t *testing.T) {
	f := newFolder(t)
	f.write("few.csv", "a,b,c,d,e\n1,2,3,4,5\n2,3,1,5,4\n4,1,5,2,3\n")
	f.write("p.toml", "time.steps = 5\ndecision.size = 5\nobjective.f = 'sum((x - xi)^2)'\nprocess = {kind = 'data', file = 'few.csv', columns = ['a', 'b', 'c', 'd', 'e']}")
	f.fails("spf-gen p.toml", "few.csv", "at least")
}
