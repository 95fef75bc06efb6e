#!/usr/bin/env bash
# Usage: with-slurm.sh slurm.sh, with the commands on PATH.
# Runs a sharded sweep through srun, fails one job, and compares with a plain local run.
set -euo pipefail

rules=$(cd "$(dirname "$0")/.." && pwd)/spf.mk
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset MAKEFLAGS MAKELEVEL

cat > Makefile << EOF
PROBLEM = logistic
PATHS = 100
TRAIN = --episodes 20 --quiet
EVAL = --baselines previous
FLOWS = 1
SEEDS = 1 2
SETTINGS = narrow paper
TRAIN.narrow = --width 8
TRAIN.paper = --method paper --paths 32
include $rules
EOF

# A job that is given one certain output fails while the file "broken" exists.
cat > flaky << 'EOF'
#!/bin/sh
case "$*" in *"-o cluster/sweep/narrow/seed-2/paths/1.arrow") test ! -e broken || exit 9 ;; esac
exec "$@"
EOF
chmod +x flaky

cluster() { make -s -k -j 4 OUT=cluster SHARDS=3 RUN='srun --quiet ./flaky' all sweep; }

# expect COUNT STATE checks Slurm's own record of finished jobs, which may lag a moment.
expect() {
	sleep 1
	local count
	count=$(grep -c "JobState=$2" "$SLURM_TEST_JOBS")
	((count == $1)) || { echo "$count jobs are $2, not $1" >&2 && exit 1; }
}

# 3 shards of scenarios; for each of 5 models a training, 3 of spf-sim and a spf-eval; 3 of flows and a spf-loss.
jobs=$((3 + 5 * 5 + 4))
touch broken
if cluster 2> errors; then
	echo "make succeeded although a job failed" >&2
	exit 1
fi
expect 1 FAILED
expect $((jobs - 2)) COMPLETED # all but the failed job, and the spf-eval that waits for it
rm broken
cluster
expect $jobs COMPLETED
cluster
expect $jobs COMPLETED
grep -q NodeList=node1 "$SLURM_TEST_JOBS"
grep -q NodeList=node2 "$SLURM_TEST_JOBS"

make -s OUT=local all sweep
for model in local/model.arrow local/sweep/*/*/model.arrow; do
	cmp "$model" "cluster/${model#local/}"
done
scores() { grep -v -e seconds -e '"spf-' "$1"; } # less the timings and the history
for file in loss.json eval.json sweep.json; do
	diff <(scores local/$file) <(scores cluster/$file)
done
echo "ok: $jobs jobs on two nodes gave the models and scores of one unsharded run, and the failed job was redone alone"
