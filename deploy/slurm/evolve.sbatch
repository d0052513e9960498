#!/usr/bin/env bash
# Evolve on the nodes of a Slurm job. From the root of a checkout that every node sees:
#
#     sbatch --nodes=4 deploy/slurm/evolve.sbatch runs/checkers --game checkers \
#         --generations 1000 --cores 128
#
# Give --cores the job's cores in all, since the run starts before the other nodes have joined.
# The same command continues the run. Jobs of one name take turns, so several may be queued.
#
#SBATCH --job-name=ludogen
#SBATCH --dependency=singleton
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@600
set -euo pipefail

kept=${1:?Name the folder of the run}
shift
SAVE_SECONDS=${SAVE_SECONDS:-600}
export PATH=$PWD/.venv/bin:$PWD/deploy:$PATH

# The first of these folders that is on this node's own disk.
local_folder() {
    local folder
    for folder; do
        [[ -d $folder && -w $folder ]] || continue
        case $(stat --file-system --format=%T "$folder") in
        ext* | xfs | btrfs | zfs | f2fs | tmpfs | overlayfs) echo "$folder" && return ;;
        esac
    done
    echo "Error: The run needs a local disk. Set TMPDIR to a folder on one." >&2
    return 2
}

save() {
    local copy=$kept.saving
    # Each rename is atomic, so a job that dies here leaves a whole store.
    rm -rf "$copy" &&
        ludogen fetch "$live" "$copy" >/dev/null &&
        mkdir -p "$kept" &&
        rm -f "$kept"/run.sqlite-{journal,wal,shm} &&
        find "$copy" -maxdepth 1 -type f -exec mv -f -t "$kept" {} + &&
        rm -rf "$copy"
}

# However the job ends, the live run is removed only once it has been saved.
finish() {
    local status=$? is_saved=true
    trap '' USR1 TERM
    jobs -p | xargs -r kill 2>/dev/null || true
    [[ ! -e $live/run.sqlite ]] || save || is_saved=false
    wait
    node.sh stop || true
    if ! $is_saved; then
        echo "Error: The run could not be copied to $kept. It is in $SLURMD_NODENAME:$live." >&2
        exit 1
    fi
    rm -rf "$LUDOGEN_ROOT"
    exit "$status"
}

# Many parallel file systems have no locks. So the run lives on the head's own disk, and is copied
# to the shared one.
scratch=$(local_folder "${SLURM_TMPDIR:-}" "${TMPDIR:-}" /tmp /var/tmp)
LUDOGEN_ROOT=$(mktemp -d -p "$scratch")
export LUDOGEN_ROOT
live=$LUDOGEN_ROOT/run
trap 'rm -rf "$LUDOGEN_ROOT"' EXIT
[[ ! -e $kept ]] || cp -R "$kept" "$live"
trap finish EXIT
# Ray would put its sockets under TMPDIR, but they need a short path that every node has.
export RAY_TMPDIR=${RAY_TMPDIR:-/tmp}
head=$SLURMD_NODENAME:6379
unset RAY_ADDRESS

ray get-auth-token --generate >/dev/null
# A compute node has several networks. Ray is to use the one on which its name is known.
node.sh head "--node-ip-address=$SLURMD_NODENAME"
if ((others = SLURM_JOB_NUM_NODES - 1)); then
    # shellcheck disable=SC2016
    srun --nodes="$others" --ntasks="$others" --exclude="$SLURMD_NODENAME" --whole --no-kill \
        sh -c 'exec node.sh --foreground worker "$0" "--node-ip-address=$SLURMD_NODENAME"' "$head" &
fi

RAY_ADDRESS=$head evolve-or-resume.sh "$live" "$@" &
run=$!
trap 'ludogen stop "$live" >/dev/null || true' USR1
next_save=$((SECONDS + SAVE_SECONDS))
while kill -0 "$run" 2>/dev/null; do
    sleep 1
    if ((SECONDS >= next_save)); then
        save || echo "The run could not be copied to $kept this time." >&2
        next_save=$((SECONDS + SAVE_SECONDS))
    fi
done
wait "$run"
