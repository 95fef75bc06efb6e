# The rules of spf.mk, run with the commands of this checkout, and the studies.
# docs/pipelines.md describes them. Paths are relative to this folder.

PROBLEM ?= logistic
BIN ?= ../bin/

include spf.mk
-include yields.mk grid.mk paper.mk

sources := ../go.mod $(shell find ../cmd ../internal ../pkg -type f ! -name '*_test.go' ! -path '*/testdata/*')
../bin/spf-%: $(sources)
	go build -C .. -o bin/ ./cmd/$(@F)
