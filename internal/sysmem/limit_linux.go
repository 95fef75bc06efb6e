package sysmem

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// systemLimit is the least of the machine's memory, what ulimit leaves, and
// the limits of the control groups that containers and Slurm set.
func systemLimit() float64 {
	limit := math.Inf(1)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		limit = float64(info.Totalram) * float64(info.Unit)
	}
	for resource, field := range map[int]int{unix.RLIMIT_AS: 0, unix.RLIMIT_DATA: 5} {
		var bound unix.Rlimit
		if pages, ok := number("/proc/self/statm", field); ok && unix.Getrlimit(resource, &bound) == nil {
			limit = min(limit, float64(bound.Cur)-pages*float64(os.Getpagesize())-small)
		}
	}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, group, _ := strings.Cut(strings.TrimSpace(line), ":/")
		for dir := path.Join("/", group); ; dir = path.Dir(dir) {
			for _, file := range []string{"/sys/fs/cgroup" + dir + "/memory.max", "/sys/fs/cgroup/memory" + dir + "/memory.limit_in_bytes"} {
				if bytes, ok := number(file, 0); ok {
					limit = min(limit, bytes)
				}
			}
			if dir == "/" {
				break
			}
		}
	}
	return max(limit, 0)
}

// number reads one of the numbers in a file of the kernel's.
func number(file string, field int) (float64, bool) {
	text, _ := os.ReadFile(file)
	fields := strings.Fields(string(text))
	if field >= len(fields) {
		return 0, false
	}
	value, err := strconv.ParseFloat(fields[field], 64)
	return value, err == nil
}
