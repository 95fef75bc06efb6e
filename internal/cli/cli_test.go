package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf-project/spf/internal/draft"
)

// call runs a command with two flags, and returns its exit code and what it wrote.
func call(signals <-chan os.Signal, run func(*Call) error, args ...string) (code int, stdout, stderr string) {
	cmd := &Command{Name: "spf-test", MaxArgs: 1, Run: run, Flags: []Flag{Int("paths", 1, 99, "").Default(7), Switch("all", ""), ModelFlag}}
	var out, messages strings.Builder
	code = cmd.Execute(args, Env{strings.NewReader(""), &out, &messages, signals})
	return code, out.String(), messages.String()
}

func TestArguments(t *testing.T) {
	echo := func(c *Call) error {
		return c.WriteText("", fmt.Sprint(c.Args, c.Int("paths"), c.Bool("all"), " ", c.String("model")))
	}
	for args, want := range map[string]string{
		"":                          "[] 7 false ",
		"in --paths 010 --all":      "[in] 10 true ",
		"--paths=3 - -m a":          "[-] 3 false a",
		"-m a --model b help":       "[help] 7 false b",
		"--all=false -- --paths":    "[--paths] 7 false ",
		"--paths 1 in --paths 2 -q": "[in] 2 false ",
	} {
		if code, got, message := call(nil, echo, strings.Fields(args)...); code != 0 || got != want {
			t.Errorf("%q: exit %d, %q %s; want %q", args, code, got, message, want)
		}
	}
	for args, want := range map[string]string{
		"--paths 0x10":  "a whole number from 1 to 99",
		"--paths 1e3":   "a whole number from 1 to 99",
		"--paths -1":    "a whole number from 1 to 99",
		"in --paths":    "--paths needs a value",
		"-m --all":      "-m needs a value",
		"--model=":      "--model needs a value",
		"--path 3":      "did you mean --paths?",
		"--- 3":         "there is no flag ---",
		"--all=perhaps": "perhaps",
		"a b":           `"b" is one argument too many`,
	} {
		code, out, message := call(nil, echo, strings.Fields(args)...)
		if code != 2 || out != "" || !strings.Contains(message, want) || strings.Count(message, "\n") != 1 {
			t.Errorf("%q: exit %d, %q, %q; want %q", args, code, out, message, want)
		}
	}
}

func TestHistoryLeavesOutWhatDoesNotChangeTheResult(t *testing.T) {
	_, got, _ := call(nil, func(c *Call) error {
		return c.WriteText("", c.Provenance(map[string]string{"spf.history": "before\n"})["spf.history"])
	}, "in", "--all", "--threads", "3", "-q", "-m", "model", "-o", "-")
	if want := "before\nspf-test " + Version + " --paths 7 --all\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailedStageLeavesTheOlderFile(t *testing.T) {
	signals, never := make(chan os.Signal, 1), make(chan error)
	defer close(never)
	for want, end := range map[string]func() error{
		"it failed":      func() error { return errors.New("it failed") },
		"internal error": func() error { panic("boom") },
		"interrupted":    func() error { signals <- os.Interrupt; return errors.Join(<-never, io.EOF) },
	} {
		path := filepath.Join(t.TempDir(), "out")
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		code, _, message := call(signals, func(c *Call) error {
			return c.WriteFile(path, func(w io.Writer) error {
				_, err := io.WriteString(w, "new")
				return errors.Join(err, end())
			})
		})
		content, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if (code == 130) != (want == "interrupted") || code == 0 || !strings.HasPrefix(message, "spf-test: "+want) || strings.Count(message, "\n") != 1 || string(content) != "old" || len(files) != 1 {
			t.Errorf("%s: exit %d, %q; the file holds %q, and the folder %v", want, code, message, content, files)
		}
	}
}

func TestAGracefulStageEndsItself(t *testing.T) {
	signals := make(chan os.Signal, 2)
	code, out, _ := call(signals, func(c *Call) error {
		stop := c.Graceful().Done()
		signals <- os.Interrupt
		signals <- os.Interrupt
		<-stop
		return c.WriteText("", "kept")
	})
	if code != 0 || out != "kept" {
		t.Errorf("exit %d, %q", code, out)
	}
}

func TestAStageThatIgnoresItsContextIsEnded(t *testing.T) {
	signals, never := make(chan os.Signal, 1), make(chan error)
	defer close(never)
	path := filepath.Join(t.TempDir(), "checkpoint")
	code, _, message := call(signals, func(c *Call) error {
		c.OnInterrupt(func() string { return "it was saved" })
		stop := c.WindDown().Done()
		signals <- syscall.SIGTERM
		<-stop
		return errors.Join(c.WriteText(path, "saved"), <-never)
	})
	if saved, _ := os.ReadFile(path); code != 143 || message != "spf-test: interrupted; it was saved\n" || string(saved) != "saved" {
		t.Errorf("exit %d, %q; the file holds %q", code, message, saved)
	}
}

func TestAFileIsClosedBeforeItIsReplacedAndItsFolderSyncedAfter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	var (
		in              io.Reader
		synced, content string
		reading         error
	)
	syncFolder := draft.SyncNames
	defer func() { draft.SyncNames = syncFolder }()
	draft.SyncNames = func(dir string) error {
		text, _ := os.ReadFile(path)
		synced, content = dir, string(text)
		_, reading = in.Read(make([]byte, 1))
		return syncFolder(dir)
	}
	code, _, message := call(nil, func(c *Call) (err error) {
		in, _, err = c.Open(path)
		return errors.Join(err, c.WriteText(path, "new"))
	})
	if code != 0 || synced != filepath.Dir(path) || content != "new" || !errors.Is(reading, os.ErrClosed) {
		t.Errorf("exit %d, %q; synced %q when the file held %q; reading the old one gave %v", code, message, synced, content, reading)
	}
}

func TestALockLastsAsLongAsItsCall(t *testing.T) {
	dir := t.TempDir()
	lock := func(c *Call) error { return c.Lock(filepath.Join(dir, "state")) }
	var refusal string
	code, _, message := call(nil, func(c *Call) error {
		err := lock(c)
		_, _, refusal = call(nil, lock)
		return err
	})
	again, _, _ := call(nil, lock)
	if files, _ := os.ReadDir(dir); code != 0 || again != 0 || !strings.Contains(refusal, "another job is using") || len(files) > 0 {
		t.Errorf("exits %d and %d, %q; the second job got %q; left %v", code, again, message, refusal, files)
	}
}
