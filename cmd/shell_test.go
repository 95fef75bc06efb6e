//go:build unix

package cmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A folder is an empty working directory, in which shell commands run.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stderr = f.dir, &strings.Builder{}
	return cmd
}

// run returns what a script, which must succeed, writes to standard output.
func (f folder) run(script string) string {
	f.Helper()
	cmd := f.command(script)
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, cmd.Stderr)
	}
	return string(out)
}

func (f folder) write(name, text string) {
	f.Helper()
	f.check(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f folder) copy(name, from string) {
	f.Helper()
	text, err := os.ReadFile(from)
	f.check(err)
	f.write(name, string(text))
}
