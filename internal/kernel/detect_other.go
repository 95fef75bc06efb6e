//go:build !amd64

package kernel

func detect() []instructionSet { return nil }
