package kernel

import "golang.org/x/sys/cpu"

func detect() (sets []instructionSet) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	sets = append(sets, instructionSet{&avx2F32, &avx2F64})
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, instructionSet{&avx512F32, &avx512F64})
	}
	return sets
}
