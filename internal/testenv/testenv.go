// Package testenv finds the files that tests use but the repository does not hold.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/spf-project/spf/internal/kernel"
)

// Shared returns the path of a file in the folder "shared" beside the
// checkout, and skips the test where that file is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: ../shared/%s is absent", name)
	}
	return path
}

// Slow skips a test that does much arithmetic under -short, and on the portable kernels.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() || kernel.Name() == "portable" {
		t.Skip("skipped: too slow for -short or the portable kernels")
	}
}
