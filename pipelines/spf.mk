# Rules for one problem, described in docs/pipelines.md. In a Makefile of your own:
#
#	PROBLEM = hedge.toml
#	include path/to/spf.mk

# Where things are: the results, the commands (with a final slash; empty for PATH),
# and what each job is started with, such as srun.
OUT ?= out
BIN ?=
RUN ?=

# The scenarios that a model is scored on. STEPS replaces the problem's time.steps.
PATHS ?= 1000
SEED ?= 1
SHARDS ?= 1
STEPS ?=

# Flags for spf-train, spf-sim, spf-eval and spf-loss. FLOWS=1 gives spf-loss the Malliavin flows.
TRAIN ?=
SIM ?=
EVAL ?=
LOSS ?=
FLOWS ?=

# The sweep: each name in SETTINGS, whose flags are TRAIN.name, with each training seed.
SETTINGS ?= default
SEEDS ?= 1 2 3

# The rows that "make decisions" follows, and their first date.
OBSERVED ?=
FROM ?=

SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: all model eval loss report sweep decisions clean spf-clean spf-force

all: eval loss
model: $(OUT)/model.arrow
eval: $(OUT)/eval.json
loss: $(OUT)/loss.json
report: $(OUT)/report.html
sweep: $(OUT)/sweep.json
decisions: $(OUT)/decisions.csv
clean: spf-clean

spf-stages := $(addprefix $(BIN)spf-,gen train sim malliavin loss eval)
SPF_TOOLS := $(if $(BIN),$(spf-stages),$(shell command -v $(spf-stages)))

# In an allocation of several tasks or nodes, a bare srun would start a copy of the stage on each.
spf-launch = $(foreach word,$(RUN),$(word)$(if $(filter srun %/srun,$(word)), --nodes=1 --ntasks=1))

spf-quote = '$(subst ','\'',$1)'
spf-differ = $(subst x$1,,x$2)$(subst x$2,,x$1)

# $(call remember,FILE,TEXT) is FILE, a prerequisite that is written anew when TEXT changes.
remember = $(if $(filter undefined,$(origin spf-text.$1)),$(eval $(spf-remember)))$1
define spf-remember
spf-text.$1 := $$(strip $$2)
$1: $$(if $$(call spf-differ,$$(spf-text.$1),$$(if $$(wildcard $1),$$(shell cat $1))),spf-force)
	@mkdir -p $$(@D) && printf '%s\n' $$(call spf-quote,$$(spf-text.$1)) > $$@
endef

# The resolved problem holds all that the problem file and its data mean. It is compared
# by content, so a new comment, or rows after "until", rebuild nothing.
spf-resolve = $(BIN)spf-gen $(call spf-quote,$(or $(PROBLEM),$(error Set PROBLEM to a problem file or a built-in example))) \
	--resolve$(if $(STEPS), --steps $(STEPS))
$(OUT)/problem.toml: $(if $(PROBLEM),$(shell $(spf-resolve) 2> /dev/null | cmp -s - $(OUT)/problem.toml || echo spf-force),spf-force) $(SPF_TOOLS)
	@mkdir -p $(@D)
	$(spf-resolve) -o $@

# Shard i holds the paths from i·PATHS/SHARDS up to (i+1)·PATHS/SHARDS.
spf-shards := $(patsubst %,%.arrow,$(shell for ((i = 0; i < $(SHARDS); i++)); do echo $$i; done))
spf-share = $(shell echo --first-path $$(($1 * $(PATHS) / $(SHARDS))) --paths $$((($1 + 1) * $(PATHS) / $(SHARDS) - $1 * $(PATHS) / $(SHARDS))))

$(addprefix $(OUT)/scenarios/,$(spf-shards)): $(OUT)/scenarios/%.arrow: $(OUT)/problem.toml $(call remember,$(OUT)/.flags/gen,$(SEED) $(PATHS) $(SHARDS))
	@mkdir -p $(@D)
	$(spf-launch) $(BIN)spf-gen $< --seed $(SEED) $(call spf-share,$*) -o $@

# Training that was cut short goes on from its checkpoint, unless an input is newer.
spf-resume = $(shell for input in $^; do [ $@.checkpoint -nt $$input ] || exit 0; done; echo --resume)

# $(call spf-run,FOLDER,FLAGS): a model trained with FLAGS, and its scores, for which spf-eval and
# spf-loss pool all the shards. "eval%json report%html" tells make that one job writes both.
define spf-run
$1/model.arrow: $(OUT)/problem.toml $(call remember,$1/.flags/train,$2)
	$$(spf-launch) $(BIN)spf-train $$< $2 $$(spf-resume) --log $1/training.arrow -o $$@

$(addprefix $1/paths/,$(spf-shards)): $1/paths/%: $(OUT)/scenarios/% $1/model.arrow $(call remember,$(OUT)/.flags/sim,$(SIM))
	@mkdir -p $$(@D)
	$$(spf-launch) $(BIN)spf-sim $$< -m $1/model.arrow $(SIM) -o $$@

$(addprefix $1/flows/,$(spf-shards)): $1/flows/%: $1/paths/% $1/model.arrow
	@mkdir -p $$(@D)
	$$(spf-launch) $(BIN)spf-malliavin $$< -m $1/model.arrow -o $$@

$1/loss.json: $(addprefix $1/$(if $(FLOWS),flows,paths)/,$(spf-shards)) $(call remember,$(OUT)/.flags/loss,$(LOSS) flows=$(FLOWS))
	$$(spf-launch) $(BIN)spf-loss $$(filter %.arrow,$$^) $(LOSS) --json > $$@.part && mv $$@.part $$@

$1/eval%json $1/report%html: $(addprefix $1/paths/,$(spf-shards)) $(call remember,$(OUT)/.flags/eval,$(EVAL))
	$$(spf-launch) $(BIN)spf-eval $$(filter %.arrow,$$^) -m $1/model.arrow $(EVAL) --report $1/report.html --json > $1/eval.json.part && mv $1/eval.json.part $1/eval.json
endef

$(eval $(call spf-run,$(OUT),$(TRAIN)))

spf-runs := $(foreach setting,$(SETTINGS),$(addprefix $(setting)/seed-,$(SEEDS)))
$(foreach setting,$(SETTINGS),$(foreach seed,$(SEEDS), \
	$(eval $(call spf-run,$(OUT)/sweep/$(setting)/seed-$(seed),$(TRAIN) $(TRAIN.$(setting)) --seed $(seed)))))

# One JSON object with the scores of every run, under the name of its folder.
$(OUT)/sweep.json: $(spf-runs:%=$(OUT)/sweep/%/eval.json) $(call remember,$(OUT)/.flags/sweep,$(spf-runs))
	@mark='{'; for run in $(spf-runs); do printf '%s"%s": ' "$$mark" $$run; cat $(OUT)/sweep/$$run/eval.json || exit; mark=,; done > $@.part
	@echo '}' >> $@.part && mv $@.part $@

$(OUT)/observed.arrow: $(OUT)/problem.toml $(OBSERVED) $(call remember,$(OUT)/.flags/observed,$(OBSERVED) $(FROM))
	$(spf-launch) $(BIN)spf-gen $< --observed $(or $(OBSERVED),$(error Set OBSERVED to a file of rows))$(if $(FROM), --from $(FROM)) -o $@

$(OUT)/decisions.csv: $(OUT)/observed.arrow $(OUT)/model.arrow $(call remember,$(OUT)/.flags/sim,$(SIM))
	$(spf-launch) $(BIN)spf-sim $< -m $(OUT)/model.arrow $(SIM) -o $@

spf-clean:
	rm -rf $(addprefix $(OUT)/,.flags scenarios paths flows sweep problem.toml {model,training,observed}.arrow model.arrow.checkpoint {eval,loss,sweep}.json{,.part} report.html decisions.csv)
