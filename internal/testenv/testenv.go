// Package testenv finds the files that tests use but the repository does not hold.
package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf-project/spf/internal/kernel"
)

// root is the checkout: the nearest folder with a go.mod, from where the test starts.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Shared returns the path of a file in the folder "shared" beside the
// checkout, and skips the test where that file is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(root, "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: ../shared/%s is absent", name)
	}
	return path
}

// Race reports whether the race detector is on, under which Go's own arithmetic takes about 25 times as long.
var Race bool

// Numerical skips a test of accuracy under the race detector. Shorter tests must take the same code over several threads.
func Numerical(t testing.TB) {
	t.Helper()
	if Race {
		t.Skip("skipped: the race detector adds nothing to a test of accuracy")
	}
}

// Slow is Numerical for a test that does too much arithmetic for -short and the portable kernels too.
func Slow(t testing.TB) {
	t.Helper()
	Numerical(t)
	if testing.Short() || kernel.Name() == "portable" {
		t.Skip("skipped: too slow for -short or the portable kernels")
	}
}
