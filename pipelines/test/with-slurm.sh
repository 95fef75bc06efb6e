#!/usr/bin/env bash
# Usage: with-slurm.sh COMMAND...
# Runs a command against a private Slurm cluster of two nodes on loopback. Its key,
# settings and state lie in a temporary folder, and its daemons end with the command.
set -euo pipefail

PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd srun; do
	if ! command -v $program > /dev/null; then
		echo "$program is missing; on Debian: apt-get install munge slurmctld slurmd slurm-client" >&2
		exit 1
	fi
done

# The daemons listen on the address of this machine's name.
host=$(hostname -s)
if [[ $(getent ahostsv4 "$(hostname)") != 127.* ]]; then
	echo "the name $(hostname) must stand for a loopback address; add it to /etc/hosts as 127.0.1.1" >&2
	exit 1
fi

port=${SLURM_TEST_PORT:-26817}
work=$(mktemp -d)
daemons=()
finish() {
	local status=$?
	kill "${daemons[@]}" 2> /dev/null || true
	wait
	((status == 0)) || tail -n 20 "$work"/*.log >&2
	rm -rf "$work"
}
trap finish EXIT

export SLURM_CONF=$work/slurm.conf
cat > "$SLURM_CONF" << EOF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmctldPidFile=$work/slurmctld.pid
SlurmdSpoolDir=$work/%n
SlurmdPidFile=$work/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$work/jobs
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
NodeName=node1 NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 1))
NodeName=node2 NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 2))
PartitionName=test Nodes=ALL Default=YES
EOF

# start LOG COMMAND... runs a daemon in the background.
start() {
	"${@:2}" &> "$work/$1.log" &
	daemons+=($!)
}

# await COMMAND... waits up to 30 s for the command to succeed.
await() {
	for _ in {1..150}; do
		"$@" && return
		sleep 0.2
	done
	echo "Slurm did not start" >&2
	return 1
}

idle() { [[ $(sinfo --noheader --states=idle --format=%D 2> /dev/null) == 2 ]]; }

chmod 711 "$work" # munged wants its socket within everyone's reach
mungekey --create --keyfile "$work/munge.key"
start munged munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
	--pid-file "$work/munged.pid" --seed-file "$work/munged.seed"
await test -S "$work/munge.socket"
start slurmctld slurmctld -D
start node1 slurmd -D -N node1
start node2 slurmd -D -N node2
await idle

SLURM_TEST_JOBS=$work/jobs "$@"
