# make grid CASE=file.m: from a MATPOWER case to a problem, a model, and its scores on drifting loads.
# docs/pipelines.md describes it.

CASE ?=

grid-out := $(OUT)/grid
grid-paths := $(if $(filter file,$(origin PATHS)),16,$(PATHS))

.PHONY: grid grid-clean
clean: grid-clean

# The case is converted on every run. spf.mk compares problems by their meaning, so that rebuilds nothing.
grid: $(SPF_TOOLS)
	$(if $(CASE),,$(error Name a MATPOWER case, as in: make grid CASE=file.m))
	go run ./grid $(call given,$(CASE)) $(grid-out)/problem
	@$(MAKE) --no-print-directory OUT=$(grid-out) PROBLEM=$(grid-out)/problem/problem.toml PATHS=$(grid-paths) $(grid-out)/scores.txt
	@cat $(grid-out)/scores.txt

$(OUT)/scores.txt: $(addprefix $(OUT)/paths/,$(spf-shards)) $(call remember,$(OUT)/.flags/eval,$(EVAL))
	$(spf-launch) $(BIN)spf-eval $(filter %.arrow,$^) -m $(@D)/model.arrow $(EVAL) --report $(@D)/report.html > $@

grid-clean:
	rm -rf $(grid-out) $(OUT)/scores.txt
