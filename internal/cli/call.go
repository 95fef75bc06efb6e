package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/spf-project/spf/pkg/stream"
)

const keyVersion = "spf.version"

// A Call is one run of a command.
type Call struct {
	Env
	Args []string // the positional arguments

	command *Command
	parsed  *urfave.Context
	values  map[string]string

	supervisor
	inputs []*os.File // open, by name
}

func newCall(cmd *Command, parsed *urfave.Context, env Env) (*Call, error) {
	c := &Call{Env: env, Args: parsed.Args().Slice(), command: cmd, parsed: parsed, values: map[string]string{}}
	for _, flag := range cmd.flags() {
		value, err := flag.value(parsed)
		if err != nil {
			return nil, err
		}
		c.values[flag.name] = value
	}
	return c, nil
}

func (c *Call) run() error {
	cmd := c.command
	switch {
	case c.Bool("version"):
		return c.WriteText("", cmd.Name+" "+Version+"\n")
	case c.IsSet("manual"):
		text, err := cmd.manual(c.String("manual"))
		if err != nil {
			return err
		}
		return c.WriteText(c.Output(), text)
	case cmd.MaxArgs >= 0 && len(c.Args) > cmd.MaxArgs:
		return Usagef("%q is one argument too many; the call is %s [FLAGS] %s", c.Args[cmd.MaxArgs], cmd.Name, cmd.Arguments)
	}
	if err := c.checkOutputs(); err != nil {
		return err
	}
	return cmd.Run(c)
}

// IsSet reports whether a flag was given.
func (c *Call) IsSet(name string) bool { return c.parsed.IsSet(name) }

// String returns a flag's value; "" if it was not given and has no default.
func (c *Call) String(name string) string { return c.values[name] }

// Bool returns the value of a Switch.
func (c *Call) Bool(name string) bool { return c.values[name] != "" }

// Int returns the value of an Int flag; 0 if it was not given and has no default.
func (c *Call) Int(name string) int {
	v, _ := strconv.Atoi(c.values[name])
	return v
}

// Float returns the value of a flag that holds a number; 0 if it was not given and has no default.
func (c *Call) Float(name string) float64 {
	v, _ := strconv.ParseFloat(c.values[name], 64)
	return v
}

// Output is the value of -o; "" stands for standard output.
func (c *Call) Output() string { return c.String("output") }

// Exclude returns the error of a wrong call if flag was given with any of the others.
// Their defaults do not apply beside it, so they stay out of the history.
func (c *Call) Exclude(flag string, others ...string) error {
	for _, other := range others {
		if c.IsSet(flag) && c.IsSet(other) {
			return Usagef("--%s does not go with --%s; leave one out", flag, other)
		}
		if c.IsSet(flag) {
			delete(c.values, other)
		}
	}
	return nil
}

// Notef tells the user something on standard error, unless --quiet.
func (c *Call) Notef(format string, args ...any) {
	if !c.Bool("quiet") {
		say(c.Stderr, c.command.Name, fmt.Sprintf(format, args...))
	}
}

// Interactive reports whether a person watches standard error and wants progress.
func (c *Call) Interactive() bool { return IsTerminal(c.Stderr) && !c.Bool("quiet") }

// IsTerminal reports whether a standard stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Provenance returns the metadata of the input, which may be nil, with this
// call added to spf.history. That leaves out the clock, the threads and file
// names, so the same work gives the same bytes.
func (c *Call) Provenance(input map[string]string) map[string]string {
	words := []string{c.command.Name, Version}
	for _, flag := range c.command.Flags {
		switch value := c.values[flag.name]; {
		case flag.unrecorded || value == "":
		case flag.isSwitch:
			words = append(words, "--"+flag.name)
		case flag.isPath:
			words = append(words, "--"+flag.name, "FILE")
		default:
			words = append(words, "--"+flag.name, value)
		}
	}
	metadata := map[string]string{}
	maps.Copy(metadata, input)
	metadata[keyVersion] = Version
	metadata[stream.KeyHistory] += strings.Join(words, " ") + "\n"
	return metadata
}

// Open opens a file, or standard input for "" and "-", and returns its name for
// messages. It is closed when an output replaces it, or the call ends.
func (c *Call) Open(path string) (in io.Reader, name string, err error) {
	if path == "" || path == "-" {
		if file, ok := c.Stdin.(*os.File); ok {
			widenPipe(file)
		}
		return c.Stdin, "standard input", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", fileError("read", path, err)
	}
	c.atEnd(func() { _ = file.Close() })
	c.inputs = append(c.inputs, file)
	return file, path, nil
}

// closeInputs closes the inputs that are the file at path. Windows will not replace an open file.
func (c *Call) closeInputs(path string) {
	named, _ := os.Stat(path)
	c.inputs = slices.DeleteFunc(c.inputs, func(file *os.File) bool {
		opened, err := file.Stat()
		return err == nil && os.SameFile(opened, named) && file.Close() == nil
	})
}
