//go:build unix

// Bench times whole commands, beside a JAX peer if one is given, and prints Markdown tables.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf-project/spf/internal/kernel"
	"github.com/spf-project/spf/internal/problemfile"
	"github.com/spf-project/spf/pkg/problem"
)

var (
	bin      = flag.String("bin", "bin", "the folder of the six commands")
	problems = flag.String("problems", "", "a folder of problem files; where it lacks one, the built-in example is used")
	peer     = flag.String("peer", "", "the JAX script; without it, only we are timed")
	python   = flag.String("python", "python3", "a Python that has JAX")
	only     = flag.String("only", "", "print this one table; accuracy is printed only so")
)

var scratch string // a folder for models and streams

func main() {
	flag.Parse()
	log.SetFlags(0)
	scratch = must(os.MkdirTemp("", "spf-bench"))
	defer os.RemoveAll(scratch)
	check(os.Setenv("PATH", must(filepath.Abs(*bin))+":"+os.Getenv("PATH")))

	peak := peakRate()
	fmt.Printf("%d threads, %s kernels, peak %.0f G float32 multiply-adds a second\n", runtime.GOMAXPROCS(0), kernel.Name(), peak/1e9)
	for _, table := range []struct {
		name  string
		print func()
	}{
		{"episodes", func() { episodes(peak) }},
		{"pipelines", func() { pipelines(peak / 2) }},
		{"default method", defaultMethod},
		{"threads", threads},
		{"decisions", decisions},
		{"start-up", startUp},
		{"accuracy", accuracy},
	} {
		if *only == table.name || *only == "" && table.name != "accuracy" {
			fmt.Printf("\n### %s\n\n", table.name)
			table.print()
		}
	}
}

// A subject is a problem, and how a command names it.
type subject struct {
	*problem.Problem
	name, argument string
}

// find returns those of the named problems that exist.
func find(names ...string) (found []subject) {
	for _, name := range names {
		for _, argument := range []string{must(filepath.Abs(filepath.Join(*problems, name+".toml"))), name} {
			if p, err := problemfile.Load(argument); err == nil {
				found = append(found, subject{p, name, argument})
				break
			} else if argument == name {
				log.Printf("skipped %s: it is neither in %s nor built in", name, *problems)
			}
		}
	}
	return found
}

func heading(columns ...string) {
	fmt.Printf("| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		_ = os.RemoveAll(scratch)
		log.Fatal(err)
	}
}
