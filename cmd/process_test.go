//go:build unix

package cmd_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/spf-project/spf/internal/sysmem"
)

// pipeline starts commands, each reading from the one before, and returns its two ends.
func (f folder) pipeline(stages ...string) (cmds []*exec.Cmd, in io.WriteCloser, out *bufio.Reader) {
	source, in, err := os.Pipe()
	f.check(err)
	for _, script := range stages {
		next, sink, err := os.Pipe()
		f.check(err)
		cmd := f.command("exec " + script)
		cmd.Stdin, cmd.Stdout = source, sink
		f.check(cmd.Start())
		f.Cleanup(func() { _ = cmd.Process.Kill() })
		_, _ = source.Close(), sink.Close()
		cmds, source = append(cmds, cmd), next
	}
	f.Cleanup(func() { _, _ = in.Close(), source.Close() })
	return cmds, in, bufio.NewReader(source)
}

func exitCode(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

// diesBy reports whether a signal ended the command. One that the tests were started to ignore cannot.
func diesBy(cmd *exec.Cmd, fatal syscall.Signal) bool {
	if code := exitCode(cmd); signal.Ignored(fatal) {
		return code == 128+int(fatal)
	}
	return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == fatal
}

func TestTrainingStopsOutsideItsEpisodes(t *testing.T) {
	f := newFolder(t)
	f.copy("rates.toml", "testdata/rates.toml")
	f.copy("rates.csv", "testdata/rates.csv")
	// The note of the fit comes first. Validating this network on paths this long then takes far more than the grace.
	cmds, _, out := f.pipeline("spf-train rates.toml --steps 5000 --paths 1 --loss f --width 512 --depth 8 --episodes 0 -o model.arrow 2>&1")
	_, err := out.ReadString('\n')
	f.check(err)
	f.check(cmds[0].Process.Signal(syscall.SIGTERM))
	if !diesBy(cmds[0], syscall.SIGTERM) || f.run("ls -A") != "rates.csv\nrates.toml\n" {
		t.Errorf("it ended with %v, and left %q", cmds[0].ProcessState, f.run("ls -A"))
	}
}

func TestAKilledStageFailsTheRestAndLeavesOlderFiles(t *testing.T) {
	source := newFolder(t)
	paths := source.run("spf-train gbm --method paper --episodes 0 --width 2 -q -o model.arrow; spf-gen gbm --paths 2000")
	sim := "spf-sim -m " + filepath.Join(source.dir, "model.arrow")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		for victim := range 2 {
			f := newFolder(t)
			f.write("out.arrow", "old")
			cmds, in, _ := f.pipeline(sim, sim+" -o out.arrow -q")
			// The pipe holds less than this, so the first stage is at work when the write returns.
			_, err := io.WriteString(in, paths[:len(paths)-8])
			f.check(err)
			f.check(cmds[victim].Process.Signal(signal))
			if !diesBy(cmds[victim], signal) || victim == 0 && exitCode(cmds[1]) != 1 {
				t.Errorf("%v to stage %d: it ended with %v, and the last with %v", signal, victim, cmds[victim].ProcessState, cmds[1].ProcessState)
			}
			if files := f.run("cat out.arrow; ls -A"); files != "oldout.arrow\n" && (runtime.GOOS == "linux" || signal != syscall.SIGKILL) {
				t.Errorf("%v to stage %d left %q", signal, victim, files)
			}
		}
	}
}

// live returns the lines of a feed, and those that one long run writes for them.
func (f folder) live() (feed, want []string) {
	f.copy("rates.toml", "testdata/rates.toml")
	f.copy("rates.csv", "testdata/rates.csv")
	f.run("spf-train rates.toml --episodes 5 --paths 16 -o model.arrow")
	return strings.SplitAfter(f.run("cat rates.csv"), "\n"),
		strings.SplitAfter(f.run("spf-gen rates.toml --observed rates.csv | spf-sim -m model.arrow --format csv"), "\n")
}

func TestLiveRowsAreAnsweredAsTheyArrive(t *testing.T) {
	f := newFolder(t)
	feed, want := f.live()
	// The second run replays the feed from its start, as tail does, and goes on from the state.
	for _, run := range []struct{ from, to int }{{1, 10}, {10, 20}} {
		cmds, in, out := f.pipeline("spf-gen rates.toml --observed -", "spf-sim -m model.arrow --format csv --state state")
		_, _ = io.WriteString(in, strings.Join(feed[:run.from], ""))
		expect := want[0]
		for row := run.from; row < run.to; row++ {
			_, _ = io.WriteString(in, feed[row])
			got := make([]byte, len(expect+want[row]))
			if _, err := io.ReadFull(out, got); err != nil || string(got) != expect+want[row] {
				t.Fatalf("row %d: got %q, %v; want %q", row, got, err, expect+want[row])
			}
			expect = ""
		}
		_, _ = io.WriteString(in, feed[run.to][:len(feed[run.to])-2]) // half a row is no row
		for _, cmd := range cmds {
			f.check(cmd.Process.Signal(os.Interrupt))
		}
		if rest, _ := io.ReadAll(out); exitCode(cmds[0]) != 0 || exitCode(cmds[1]) != 0 || len(rest) > 0 {
			t.Fatalf("after the signal: %q\n%s%s", rest, cmds[0].Stderr, cmds[1].Stderr)
		}
	}
}

func TestASignalCompletesALiveFile(t *testing.T) {
	f := newFolder(t)
	feed, want := f.live()
	for _, name := range []string{"out.csv", "out.arrow"} {
		// The last stage is signalled alone, and its note tells that it is running.
		cmds, in, out := f.pipeline("spf-gen rates.toml --observed -", "spf-sim --follower newton", "spf-sim -m model.arrow 2>&1 -o "+name)
		_, _ = io.WriteString(in, strings.Join(feed[:8], ""))
		_, err := out.ReadString('\n')
		f.check(err)
		f.check(cmds[2].Process.Signal(syscall.SIGTERM))
		if code := exitCode(cmds[2]); code != 0 {
			t.Fatalf("exit %d", code)
		}
	}
	for _, script := range []string{"cat out.csv", "spf-sim out.arrow -m model.arrow --format csv"} {
		if got := f.run(script); got != strings.Join(want[:8], "") {
			t.Errorf("%s: %q", script, got)
		}
	}
}

func TestMemoryDoesNotGrowWithThePaths(t *testing.T) {
	f := newFolder(t)
	f.run("spf-train gbm --episodes 1 --paths 16 -o model.arrow")
	peak := func(paths int) (most float64) {
		cmds, _, _ := f.pipeline(fmt.Sprint("spf-gen gbm --threads 2 --paths ", paths), "spf-sim -m model.arrow --tolerance off --threads 2",
			"spf-malliavin -m model.arrow --lags 1 --threads 2 -o /dev/null")
		for _, cmd := range cmds {
			f.check(cmd.Wait())
			most = max(most, float64(sysmem.Peak(cmd.ProcessState)))
		}
		return most
	}
	// The larger run passes 180 MB. The slack is for the garbage collector to reach its stride.
	if few, many := peak(300), peak(30_000); many > 1.5*few+20e6 {
		t.Errorf("the peak grew from %s to %s", sysmem.Size(few), sysmem.Size(many))
	}
}

func TestUnderAMemoryCap(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only Linux enforces ulimit -d")
	}
	f := newFolder(t)
	f.run("spf-train gbm --method paper --episodes 1 --paths 16 -o model.arrow")
	if f.command("ulimit -d 400000; spf-gen --version").Run() != nil {
		t.Skip("skipped: this build, with the race detector, cannot start under a cap")
	}
	const flows = "ulimit -d 400000; spf-gen gbm --paths 2 --steps 5000 | spf-sim -m model.arrow | spf-malliavin -m model.arrow "
	f.fails(flows, "needs 800.6 MB of memory", "--lags")
	if got := f.run(flows + "--lags 3 --format csv | tail -n 1"); !strings.HasPrefix(got, "1,5000,1,") {
		t.Errorf("the last row is %q", got)
	}
}
