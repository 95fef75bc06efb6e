# make yields DATA=file.csv: from the Treasury's download to decisions and a report.
# docs/tutorial.md goes through it.

# The download, the last date to train on, and the problem. FROM is the first date to follow.
DATA ?=
UNTIL ?=
YIELDS ?= yields.toml

# $(call given,PATH) is PATH, quoted, and taken from where make was called if it is there.
given = $(call spf-quote,$(shell path=$(call spf-quote,$1); \
	for from in $(call spf-quote,$(PWD)) . ..; do [[ -n $$path && -e $$from/$$path ]] && path=$$from/$$path && break; done; echo "$$path"))

yields-out := $(OUT)/yields
yields-data := $(call given,$(DATA))
yields-text := { cat $(call given,$(YIELDS))$(if $(UNTIL), && printf '\nuntil = %s\n' $(call spf-quote,$(UNTIL))); }

.PHONY: yields yields-clean
clean: yields-clean

yields: $(yields-out)/yields.toml $(yields-out)/yields.csv $(SPF_TOOLS)
	@$(MAKE) --no-print-directory OUT=$(yields-out) PROBLEM=$< OBSERVED=$(yields-out)/yields.csv \
		$(yields-out)/decisions.csv $(yields-out)/decisions.html

# Both inputs are copied in whenever their content differs, so their names may hold any character.
$(yields-out)/yields.csv: $(shell cmp -s $(yields-data) $(yields-out)/yields.csv || echo spf-force)
	$(if $(DATA),,$(error Name the Treasury's file, as in: make yields DATA=file.csv))
	@mkdir -p $(@D)
	cat $(yields-data) > $@

$(yields-out)/yields.toml: $(shell $(yields-text) 2> /dev/null | cmp -s - $(yields-out)/yields.toml || echo spf-force)
	@mkdir -p $(@D)
	$(yields-text) > $@

# The scores of decisions.csv, for any problem with OBSERVED rows.
$(OUT)/decisions.html: $(OUT)/decisions.csv $(call remember,$(OUT)/.flags/eval,$(EVAL))
	$(BIN)spf-sim $(@D)/observed.arrow -m $(@D)/model.arrow $(SIM) --quiet | $(BIN)spf-eval -m $(@D)/model.arrow $(EVAL) --report $@

yields-clean:
	rm -rf $(yields-out) $(OUT)/decisions.html
