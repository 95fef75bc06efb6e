package series

import (
	"bufio"
	"fmt"
)

// startsArrow reports whether the input starts as an Arrow file or stream
// does. It looks past the first byte only where that could be so.
func startsArrow(r *bufio.Reader) bool {
	first, _ := r.Peek(1)
	for _, magic := range []string{"ARROW1", "\xff\xff\xff\xff"} {
		if string(first) == magic[:1] {
			start, _ := r.Peek(len(magic))
			return string(start) == magic
		}
	}
	return false
}

func openArrow(_ *bufio.Reader, name string, _ Format) (*sheet, error) {
	return nil, fmt.Errorf("%s: this is an Arrow file; save it as CSV", name)
}
