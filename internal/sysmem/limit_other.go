//go:build !linux

package sysmem

// systemLimit is generous where the system is not asked: these systems page
// to disk. GOMEMLIMIT lowers it.
func systemLimit() float64 { return 64e9 }
