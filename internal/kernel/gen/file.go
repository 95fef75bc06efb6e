package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
)

// A file is the assembly of one architecture, with the Go tables that list it.
type file struct {
	listing
	preamble string
	blocks   []block
	declared []string // the kernels' names and signatures
	tables   strings.Builder
	pool     []uint64 // constants
}

// A block is a line that stands as it is, such as a label, and the instructions that follow it.
type block struct {
	line, name, code string
}

func newFile(preamble string) *file { return &file{preamble: preamble} }

func (f *file) tablef(format string, args ...any) { fmt.Fprintf(&f.tables, format, args...) }

// define gives the macros new values from here on.
func (f *file) define(macros map[string]string) {
	text := ""
	for _, head := range slices.Sorted(maps.Keys(macros)) {
		if name, _, _ := strings.Cut(head, "("); len(f.declared) > 0 {
			text += "\n#undef " + name
		}
		text += fmt.Sprintf("\n#define %s %s", head, macros[head])
	}
	f.blocks = append(f.blocks, block{line: text})
}

// constants returns the place in the pool of a run of values.
func (f *file) constants(values ...uint64) int {
	for i := range len(f.pool) - len(values) + 1 {
		if slices.Equal(f.pool[i:i+len(values)], values) {
			return i
		}
	}
	f.pool = append(f.pool, values...)
	return len(f.pool) - len(values)
}

// kernel adds a kernel that runs a loop nest.
func (f *file) kernel(name string, bodies ...func()) {
	f.function(name, "(l *loops, out, a, b, c pointer)", 5, bodies...)
}

// function adds the first of the bodies for which there are enough registers. Its arguments and result take so many words.
func (f *file) function(name, signature string, words int, bodies ...func()) {
	for _, body := range bodies {
		f.listing = listing{}
		if body(); !f.allocate() {
			continue
		}
		f.declared = append(f.declared, name+signature)
		f.blocks = append(f.blocks, block{line: fmt.Sprintf("\nTEXT ·%s(SB), NOSPLIT, $%d-%d", name, f.frame, 8*words), name: "entry"})
		for _, in := range f.instructions {
			if in.label != "" {
				f.blocks = append(f.blocks, block{line: in.label + ":", name: in.label})
			} else if text := in.text(); text != "" {
				f.blocks[len(f.blocks)-1].code += text + "; "
			}
		}
		return
	}
	log.Fatalf("%s needs more registers than there are", name)
}

// assembly is the file's text. Code that recurs, as in the two precisions of a tile, stands once, in a macro.
func (f *file) assembly() string {
	var head, body strings.Builder
	head.WriteString("#include \"textflag.h\"\n" + f.preamble + "\n")
	for i, value := range f.pool {
		fmt.Fprintf(&head, "CONSTANT(%d, %#016x)\n", i, value)
	}
	fmt.Fprintf(&head, "GLOBL pool<>(SB), RODATA|NOPTR, $(%d*STRIDE)\n\n", len(f.pool))

	uses, macros, counts := map[string]int{}, map[string]string{}, map[string]int{}
	for _, b := range f.blocks {
		uses[b.code]++
	}
	for _, b := range f.blocks {
		separator := " "
		if b.name == "entry" || len(b.code) > 0 && uses[b.code] == 1 {
			separator = "\n\t"
		}
		if !strings.HasSuffix(b.line, ":") || separator != " " || body.Len()-strings.LastIndexByte(body.String(), '\n') > lineLength-30 {
			body.WriteString("\n" + b.line)
		} else {
			body.WriteString(" " + b.line)
		}
		switch {
		case b.code == "":
		case uses[b.code] == 1:
			body.WriteString(separator + wrap(b.code, "\n\t") + ";")
		default:
			if macros[b.code] == "" {
				counts[b.name]++
				macros[b.code] = fmt.Sprintf("%s_%d", strings.ToUpper(b.name), counts[b.name])
				fmt.Fprintf(&head, "#define %s %s\n", macros[b.code], wrap(b.code, " \\\n\t"))
			}
			body.WriteString(separator + macros[b.code] + ";")
		}
	}
	return head.String() + body.String() + "\n"
}

const lineLength = 160

// wrap breaks code into lines between its instructions.
func wrap(code, lineBreak string) string {
	var lines []string
	for code = strings.TrimSuffix(code, "; "); len(code) > lineLength; {
		cut := strings.LastIndex(code[:lineLength], "; ")
		lines, code = append(lines, code[:cut+1]), code[cut+2:]
	}
	return strings.Join(append(lines, code), lineBreak)
}
