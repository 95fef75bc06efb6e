package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

// An Output is a file being written. A regular file takes its name only on
// Commit; standard output, devices and named pipes are written directly.
type Output struct {
	call   *Call
	out    io.Writer
	name   string // for messages
	forget func() // a live run commits without end, so the call must not collect its outputs

	mutex  sync.Mutex
	file   *os.File // nil for standard output, and once closed
	target string   // the path that Commit gives the file; "" if it is direct
	draft  string   // its path until then; "" while it has none
}

// Create starts the output at path; "" and "-" are standard output. Unless it
// is committed, an older file stays as it was.
func (c *Call) Create(path string) (*Output, error) {
	if c.isStdout(path) {
		if file, ok := c.Stdout.(*os.File); ok {
			widenPipe(file)
		}
		return &Output{out: c.Stdout, name: "standard output", forget: func() {}}, nil
	}
	o := &Output{call: c, name: path}
	if err := o.open(path); err != nil {
		return nil, fileError("write", path, err)
	}
	o.forget = c.atEnd(o.discard)
	return o, nil
}

func (c *Call) isStdout(path string) bool {
	file, ok := c.Stdout.(*os.File)
	if path == "" || path == "-" || !ok {
		return path == "" || path == "-"
	}
	ours, _ := file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(ours, named)
}

func (o *Output) open(path string) (err error) {
	defer func() { o.out = o.file }()
	old, _ := os.Stat(path)
	if old != nil && !old.Mode().IsRegular() {
		if o.file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			widenPipe(o.file)
		}
		return err
	}
	o.target = followLinks(path)
	if o.file, err = openUnnamed(filepath.Dir(o.target)); err != nil {
		o.draft = draftName(o.target)
		o.file, err = os.OpenFile(o.draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err == nil && old != nil {
		_ = o.file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return err
}

// followLinks returns the file that a path leads to, which need not exist.
func followLinks(path string) string {
	for range 40 {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			next = filepath.Join(dir, next)
		}
		path = next
	}
	return path
}

func draftName(target string) string {
	return filepath.Join(filepath.Dir(target), fmt.Sprintf(".spf-%016x.part", rand.Uint64()))
}

// Direct reports whether a reader sees each write at once.
func (o *Output) Direct() bool { return o.target == "" }

// isFile reports whether the output ends up in a regular file, by -o or by >.
func (o *Output) isFile() bool { return isRegular(o.out) }

func isRegular(stream any) bool {
	if file, ok := stream.(*os.File); ok {
		info, err := file.Stat()
		return err == nil && info.Mode().IsRegular()
	}
	return false
}

func (o *Output) Write(p []byte) (int, error) {
	n, err := o.out.Write(p)
	return n, fileError("write", o.name, err)
}

// Commit puts the file on the disk, then gives it its name, and puts that on the disk.
func (o *Output) Commit() error {
	if !o.Direct() {
		if err := o.out.(*os.File).Sync(); err != nil {
			return fileError("write", o.name, err)
		}
		o.call.closeInputs(o.target)
	}
	if err := o.publish(); err != nil {
		return fileError("write", o.name, err)
	}
	o.forget()
	return nil
}

func (o *Output) publish() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case o.file == nil && o.Direct():
		return nil
	case o.file == nil:
		return fs.ErrClosed
	case o.Direct():
		return o.close()
	case o.draft == "":
		o.draft = draftName(o.target)
		if err := nameFile(o.file, o.draft); err != nil {
			return err
		}
	}
	if err := o.close(); err != nil {
		return err
	}
	if err := os.Rename(o.draft, o.target); err != nil {
		return err
	}
	return syncNames(filepath.Dir(o.target))
}

// syncNames is a variable for the tests, which cannot cut the power.
var syncNames = syncFolder

func (o *Output) close() error {
	file := o.file
	o.file = nil
	return file.Close()
}

func (o *Output) discard() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.file != nil {
		_ = o.close()
	}
	if o.draft != "" {
		_ = os.Remove(o.draft)
	}
}

// checkOutputs fails before any work if a file to be written cannot be, or a flag names it as an input.
func (c *Call) checkOutputs() error {
	seen := map[string]string{}
	for _, flag := range c.command.flags() {
		path := c.values[flag.name]
		if flag.isPath && !flag.isOutput {
			if err := c.protect(path); err != nil {
				return err
			}
		}
		old, _ := os.Stat(path)
		if !flag.isOutput || c.isStdout(path) || old != nil && !old.Mode().IsRegular() && !old.IsDir() {
			continue
		}
		full, _ := filepath.Abs(followLinks(path))
		if other, taken := seen[full]; taken {
			return Usagef("--%s and --%s both name %s; give each a file of its own", other, flag.name, path)
		}
		seen[full] = flag.name
		o, err := c.Create(path)
		if err != nil {
			return err
		}
		o.discard()
	}
	return nil
}

// WriteFile writes one output, as Create describes.
func (c *Call) WriteFile(path string, write func(io.Writer) error) error {
	if err := c.checkText(path); err != nil {
		return err
	}
	o, err := c.Create(path)
	if err != nil {
		return err
	}
	if err := write(o); err != nil {
		return err
	}
	return o.Commit()
}

// WriteText writes text as one output.
func (c *Call) WriteText(path, text string) error {
	return c.WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// fileError names the user's path in place of the system call and our draft.
func fileError(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	if verb == "write" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: its folder does not exist; create it first", path)
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
