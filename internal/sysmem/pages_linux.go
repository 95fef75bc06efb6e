package sysmem

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// PreferHugePages asks for pages of 2 MB under an array that will all be used. They fault and miss the TLB less often.
func PreferHugePages[T any](array []T) {
	const page = 2 << 20
	first := unsafe.Pointer(unsafe.SliceData(array))
	skip := int(-uintptr(first) % page)
	if pages := (len(array)*int(unsafe.Sizeof(array[0])) - skip) / page; pages > 0 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(first, skip)), pages*page), unix.MADV_HUGEPAGE) // it is only advice
	}
}
