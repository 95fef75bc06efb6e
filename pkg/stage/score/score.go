// Package score holds the two commands that end a pipeline, spf-eval and
// spf-loss. They alone link the plotting library.
package score

import (
	"io"
	"maps"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/spf-project/spf/pkg/report"
	"github.com/spf-project/spf/pkg/stage"
	"github.com/spf-project/spf/pkg/stream"
)

// A summary is a result in the forms that both commands write.
type summary interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
	Table(metadata map[string]string) arrow.Record
	Figure() report.Figure
}

// flags returns a command's own flags, followed by those that the two share.
func flags(own ...stage.Flag) []stage.Flag {
	return append(own,
		stage.Switch("json", "write the summary as JSON").Unrecorded(),
		stage.OutputPath("plot", "draw the results in `FILE`, a .png, .svg or .pdf"),
		stage.FormatFlag, stage.ProblemFlag, stage.StepsFlag)
}

// tableOnStdout reports whether the table of steps takes the summary's place.
func tableOnStdout(c *stage.Call) bool {
	return c.Output() == "-" || c.Output() == "/dev/stdout" || c.Output() == "" && c.IsSet("format")
}

// checkOutputs refuses a wrong call before any input is read.
func checkOutputs(c *stage.Call) error {
	if c.IsSet("plot") {
		if _, err := report.FigureFormat(c.String("plot")); err != nil {
			return stage.Usagef("--plot %w", err)
		}
	}
	if c.String("report") == "-" {
		return stage.Usagef("--report needs the name of a file")
	}
	if c.Bool("json") && tableOnStdout(c) {
		return stage.Usagef("--json and the table of steps can't share standard output; name a file with -o")
	}
	return nil
}

// present writes the files that the call asks for, and the summary last, so
// that a failure leaves nothing on standard output.
func present(c *stage.Call, input stream.Header, s summary) error {
	if path := c.String("plot"); path != "" {
		format, _ := report.FigureFormat(path) // checkOutputs has passed it
		if err := c.WriteFile(path, func(w io.Writer) error { return s.Figure().Write(w, format) }); err != nil {
			return err
		}
	}
	if c.Output() != "" || tableOnStdout(c) {
		if err := c.WriteTable(c.Output(), s.Table(origin(input))); err != nil || tableOnStdout(c) {
			return err
		}
	}
	if c.Bool("json") {
		return c.WriteFile("", s.WriteJSON)
	}
	return c.WriteFile("", s.WriteText)
}

// origin is the part of a stream's metadata that still holds for a table of its means.
func origin(input stream.Header) map[string]string {
	metadata := maps.Collect(maps.All(input.Metadata))
	for _, key := range []string{stream.KeyKind, stream.KeyLive, stream.KeyLags, stream.KeyFirstPath, "pandas"} {
		delete(metadata, key)
	}
	return metadata
}

// history lists the calls that made the input, and this one.
func history(c *stage.Call, input stream.Header) []string {
	return strings.Split(strings.TrimSpace(c.Provenance(input.Metadata)["spf.history"]), "\n")
}

// A firstPath gathers the times and dates of a stream's first path.
type firstPath struct {
	times []float64
	dates []string
	ended bool
}

func (f *firstPath) add(h stream.Header, b *stream.Block) {
	if f.ended = f.ended || f.times != nil && !b.Continues; f.ended {
		return
	}
	for j := range b.Len {
		f.times = append(f.times, h.Problem.Time(b.First+j))
	}
	f.dates = append(f.dates, b.Times[:min(b.Len, len(b.Times))]...)
}

// inOrder hands each block to use in turn, while other threads read ahead.
func inOrder(r *stream.Reader, use func(*stream.Block) error) error {
	return r.Each(func() func(*stream.Block) (func() error, error) {
		return func(b *stream.Block) (func() error, error) {
			return func() error { return use(b) }, nil
		}
	})
}
