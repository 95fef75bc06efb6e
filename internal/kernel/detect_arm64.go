package kernel

import "golang.org/x/sys/cpu"

func detect() []instructionSet {
	if !cpu.ARM64.HasASIMD {
		return nil
	}
	return []instructionSet{{&neonF32, &neonF64}}
}
