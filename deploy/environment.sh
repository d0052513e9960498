# shellcheck shell=sh
# What `ray start` needs in its environment on every node. A value that is already set is kept.

export RAY_AUTH_MODE="${RAY_AUTH_MODE:-token}"
export RAY_USAGE_STATS_ENABLED="${RAY_USAGE_STATS_ENABLED:-0}"
# Machines that were set up on different days rarely have the same patch release of Python.
export RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL="${RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL:-minor}"
# Otherwise the head drops about one ray:// connection in ten.
export GRPC_ENABLE_FORK_SUPPORT="${GRPC_ENABLE_FORK_SUPPORT:-0}"
# Jobs of up to a megabyte bypass the object store, which costs the coordinator less.
export RAY_max_direct_call_object_size="${RAY_max_direct_call_object_size:-1000000}"

# Logs, and Ray's records of past jobs and actors, must not grow for weeks.
export RAY_ROTATION_MAX_BYTES="${RAY_ROTATION_MAX_BYTES:-16777216}"
export RAY_ROTATION_BACKUP_COUNT="${RAY_ROTATION_BACKUP_COUNT:-1}"
export RAY_task_events_report_interval_ms="${RAY_task_events_report_interval_ms:-0}"
export RAY_maximum_gcs_destroyed_actor_cached_count="${RAY_maximum_gcs_destroyed_actor_cached_count:-2000}"

# The head keeps about two files open for each actor, and the usual limit is 1,024.
# shellcheck disable=SC3045
if [ "$(ulimit -Sn)" != unlimited ] && [ "$(ulimit -Sn)" -lt 65536 ]; then
    ulimit -Sn 65536 2>/dev/null || ulimit -Sn "$(ulimit -Hn)"
fi

# For --num-cpus. `nproc` obeys OMP_NUM_THREADS, which Ray's launcher sets to 1, and Ray's own
# count misses a batch job's limits.
ludogen_cores() {
    python3 -P -m ludogen.cluster.session.capacity
}
