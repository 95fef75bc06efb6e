//go:build unix

package cmd_test

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const dailyJob = " | spf-sim -m model.arrow --state state -o out.csv"

func TestAnOldRevisionIsRedoneOnlyFromAnInputThatReachesTheStart(t *testing.T) {
	f := newFolder(t)
	f.live()
	const rows = 10_000 // more than a block, and than a state tells apart
	date := func(row int) string { return time.Date(1950, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	revised := map[int]float64{}
	revise := func(row int) {
		revised[row] += 0.01
		var text strings.Builder
		text.WriteString("date,short,middle,long\n")
		for i := range rows {
			fmt.Fprintf(&text, "%s,%.3f,1.4,%.3f\n", date(i), 1+math.Sin(float64(i))/20+revised[i], 2+math.Sin(float64(i)/9)/20)
		}
		f.write("rows.csv", text.String())
	}
	const gen = "spf-gen rates.toml --observed rows.csv "
	const compare = "; " + gen + "| spf-sim -m model.arrow --format csv | cmp - out.csv"
	revise(0)
	f.run(gen + dailyJob + "; test $(wc -c < state) -lt 200000")

	revise(rows - 100)
	f.run(gen + "--from " + date(rows-100) + dailyJob + compare)
	for _, row := range []int{rows - 300, 3000} {
		revise(row)
		f.fails(gen+"--from "+date(500)+dailyJob, "too long ago", "every row from 1950-01-01 on")
		f.run(gen + dailyJob + compare)
	}
}

func TestOverlappingJobsAreRefused(t *testing.T) {
	f := newFolder(t)
	feed, want := f.live()
	const whole = "spf-gen rates.toml --observed rates.csv"
	f.run(whole + " --until 2020-01-02" + dailyJob)
	// The first job's first line tells that it is under way.
	cmds, in, out := f.pipeline("spf-gen rates.toml --observed -", "spf-sim -m model.arrow --state state --format csv")
	_, _ = io.WriteString(in, strings.Join(feed[:4], ""))
	_, err := out.ReadString('\n')
	f.check(err)
	f.fails(whole+dailyJob, "another job is using state")

	// The lock of a job that is killed does not stay.
	f.check(cmds[1].Process.Signal(syscall.SIGKILL))
	exitCode(cmds[1])
	if got := f.run("rm state; " + whole + dailyJob + "; cat out.csv; ls -A | grep lock || true"); got != strings.Join(want, "") {
		t.Errorf("got %q", got)
	}
}

func TestAStateWithoutAHistoryGainsOne(t *testing.T) {
	f := newFolder(t)
	f.copy("model.arrow", "testdata/format1/model.arrow")
	f.copy("state", "testdata/format1/state.arrow")
	f.copy("resumed.csv", "testdata/format1/resumed.csv")
	f.copy("rates.toml", "testdata/rates.toml")
	f.copy("rates.csv", "testdata/rates.csv")
	revise := func(date string) string {
		return "sed '/^" + date + "/s/$/1/' rates.csv > rows.csv; spf-gen rates.toml --observed rows.csv" + dailyJob
	}
	f.fails(revise("2020-02-25"), "state does not record the rows that led there")
	f.fails("spf-gen rates.toml --observed rates.csv --until 2020-02-20"+dailyJob, "ends before 2020-02-25", "mistyped")
	f.run(revise("2020-02-26"))
	f.sameCSV("spf-gen rates.toml --observed rates.csv"+dailyJob+"; cat out.csv", "resumed.csv")
}

func TestAJobOfFormat1WithBoundsGoesOn(t *testing.T) {
	f := newFolder(t)
	for name, from := range map[string]string{"bounded.toml": ".toml", "model.arrow": "-model.arrow", "state": "-state.arrow", "out.csv": ".csv"} {
		f.copy(name, "testdata/format1/bounded"+from)
	}
	f.copy("rates.csv", "testdata/rates.csv")
	const gen, decisions = "spf-gen bounded.toml --observed rates.csv", " | tail -n 4 | cut -d, -f11,12 | tr , ' '"
	before := f.run("cat out.csv")
	if after := f.run(gen + dailyJob + "; cat out.csv"); !strings.HasPrefix(after, before) || strings.Count(after, "\n") != 61 {
		t.Fatalf("the output is now\n%s", after)
	}
	got, want := strings.Fields(f.run("cat out.csv"+decisions)), strings.Fields(f.run(gen+" | spf-sim --follower optimum --format csv"+decisions))
	for i := range 8 {
		const tolerance = 0.2 * 0.03 // times the larger typical move
		x, _ := strconv.ParseFloat(got[i], 64)
		if best, err := strconv.ParseFloat(want[i], 64); err != nil || math.Abs(x-best) > tolerance {
			t.Errorf("the new decisions are %v, and the optimum %v", got, want)
		}
	}
}
