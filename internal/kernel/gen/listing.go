package main

import (
	"fmt"
	"slices"
)

// A bank is the names of the registers of one kind.
type bank []string

func numbered(prefix string, from, to int) (names bank) {
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// A register is held from the first instruction that mentions it to the last. Allocation names it.
type register struct {
	bank        *bank
	name        string
	first, last int
	origin      string // the place of a constant that it holds throughout
}

func (b *bank) fresh() *register   { return &register{bank: b, first: -1} }
func (r *register) String() string { return r.name }

// An address is base + index·scale + offset. The index may be absent.
type address struct {
	base, index   *register
	scale, offset int
}

func (p address) plus(bytes int) address {
	p.offset += bytes
	return p
}

func (p address) String() string {
	text := fmt.Sprintf("(%v)", p.base)
	if p.offset != 0 {
		text = fmt.Sprint(p.offset, text)
	}
	if p.index != nil {
		text += fmt.Sprintf("(%v*%d)", p.index, p.scale)
	}
	return text
}

// A word is an integer operand: a register, an address, a named place in memory, or an immediate.
type (
	word      any
	immediate int
)

func (i immediate) String() string { return fmt.Sprint("$", int(i)) }

// An instruction has its text once its registers have names.
type instruction struct {
	text        func() string
	label, jump string
	registers   []*register
	reusable    []*register // sources in which the result may go, the best first
}

// A listing is the kernel being written.
type listing struct {
	instructions []*instruction
	frame        int // bytes of stack
}

// emit adds an instruction that mentions the operands.
func (l *listing) emit(text func() string, operands ...any) *instruction {
	in := &instruction{text: text}
	for _, operand := range operands {
		switch operand := operand.(type) {
		case *register:
			in.registers = append(in.registers, operand)
		case address:
			in.registers = append(in.registers, operand.base, operand.index)
		}
	}
	in.registers = slices.DeleteFunc(in.registers, func(r *register) bool { return r == nil })
	l.instructions = append(l.instructions, in)
	return in
}

func (l *listing) emitf(format string, operands ...any) *instruction {
	return l.emit(func() string { return fmt.Sprintf(format, operands...) }, operands...)
}

func (l *listing) label(name string) { l.emit(nil).label = name }

// allocate names the registers by a linear scan, and reports whether there are enough.
func (l *listing) allocate() bool {
	var all []*register
	labels := map[string]int{}
	for i, in := range l.instructions {
		for _, r := range in.registers {
			if r.last = i; r.first < 0 {
				r.first, all = i, append(all, r)
			}
		}
		if in.label != "" {
			labels[in.label] = i
		}
		if top, backwards := labels[in.jump]; backwards { // a loop holds what it takes from outside
			for _, r := range all {
				if r.first < top && r.last > top {
					r.last = i
				}
			}
		}
	}
	holder := map[string]*register{}
	for _, r := range all {
		for _, source := range l.instructions[r.first].reusable {
			if r.name == "" && source.last == r.first && source.bank == r.bank {
				r.name = source.name
			}
		}
		if r.name == "" {
			free := slices.IndexFunc(*r.bank, func(name string) bool { return holder[name] == nil || holder[name].last < r.first })
			if free < 0 {
				return false
			}
			r.name = (*r.bank)[free]
		}
		holder[r.name] = r
	}
	return true
}
