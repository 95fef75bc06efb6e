#!/usr/bin/env bash
# Usage, from the top of the checkout: install.sh ARCHIVE
# Runs all six stages in an empty folder, from "go install" and from the release archive.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{installed,unpacked}
GOBIN=$work/installed/bin go install ./cmd/...
tar -C "$work/unpacked" --strip-components 1 -xzf "$1"

for prefix in "$work"/{installed,unpacked}; do
	(
		PATH=$prefix/bin:$PATH
		mkdir "$prefix/empty" && cd "$prefix/empty"
		spf-train logistic --episodes 100 -o model.arrow
		spf-gen logistic --seed 2 --paths 100 | spf-sim -m model.arrow | spf-malliavin -m model.arrow | spf-loss
		spf-gen logistic --seed 2 --paths 100 | spf-sim -m model.arrow | spf-eval --report report.html
	)
done
cmp "$work"/{installed,unpacked}/empty/model.arrow

share=$work/unpacked/share
grep -q episodes "$share/man/man1/spf-train.1"
bash -c 'source "$1"; _spf_train spf-train --epi spf-train; [[ $COMPREPLY == --episodes ]]' - "$share/bash-completion/completions/spf-train"
make -s -C "$work/unpacked/empty" -f "$share/spf/spf.mk" BIN=../bin/ PROBLEM=gbm TRAIN='--episodes 10' PATHS=20
echo "ok: go install and $1"
