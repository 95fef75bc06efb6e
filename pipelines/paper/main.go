// Command paper serves paper.mk. It times training, and turns the results of the
// experiments into the tables and figures of docs/paper.md.
//
//	paper measure FOLDER spf-train ARG...
//	paper report FOLDER SEED...
//	paper publish FOLDER DOCS
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "paper:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	commands := map[string]func(folder string, args []string) error{"measure": measure, "report": writeReport, "publish": publish}
	if len(args) < 3 || commands[args[0]] == nil {
		return errors.New("this program is run by: make -C pipelines paper")
	}
	return commands[args[0]](args[1], args[2:])
}

// writeReport writes results.md, and the figures that it shows.
func writeReport(folder string, seeds []string) error {
	s, err := load(folder, seeds)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, "figures"), 0o777); err != nil {
		return err
	}
	for name, figure := range s.figures() {
		var svg bytes.Buffer
		if err := figure.Write(&svg, "svg"); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, "figures", name), svg.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, "results.md"), []byte(s.markdown()), 0o666)
}

// The marks in docs/paper.md between which the results stand.
const (
	beginMark = "<!-- From here to the next comment, make -C pipelines paper-docs writes this page. -->\n"
	endMark   = "<!-- End of the results. -->\n"
)

// publish puts the results into the page, and the figures beside it.
func publish(folder string, args []string) error {
	docs := args[0]
	path := filepath.Join(docs, "paper.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	results, err := os.ReadFile(filepath.Join(folder, "results.md"))
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return fmt.Errorf("%s lacks the comments that mark the results' place; put them back", path)
	}
	figures, _ := filepath.Glob(filepath.Join(folder, "figures", "*.svg")) // fails only on a bad pattern
	if err := os.MkdirAll(filepath.Join(docs, "figures"), 0o777); err != nil {
		return err
	}
	for _, figure := range figures {
		svg, err := os.ReadFile(figure)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(docs, "figures", filepath.Base(figure)), svg, 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(before+beginMark+"\n"+string(results)+"\n"+endMark+after), 0o666)
}
