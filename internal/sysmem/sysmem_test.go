package sysmem

import (
	"runtime/debug"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(1e15); err == nil {
		t.Error("a petabyte fits")
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100e6))
	if err := Check(90e6); err != nil {
		t.Error(err)
	}
	if err := Check(2.5e9); err == nil || err.Error() != "needs 2.5 GB of memory, and 100.0 MB is available" {
		t.Errorf("error %v", err)
	}
}
