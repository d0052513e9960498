#!/usr/bin/env bash
# Keep this machine in a Ray cluster. A node that the head has given up on exits as soon as it
# hears from the head again, and so does one whose head is gone: something must restart them.
set -euo pipefail

deploy=$(cd "$(dirname "$0")" && pwd)
state=${XDG_STATE_HOME:-$HOME/.local/state}/ludogen
lock=$state/node-$(uname -n).pid
log=$state/node-$(uname -n).log

fail() {
    echo "Error: $*" >&2
    exit 2
}

usage() {
    cat <<END
Usage: $0 [--foreground] head [OPTION...]
       $0 [--foreground] worker HEAD[:PORT] [OPTION...]
       $0 stop

Starts Ray in the background, and again whenever it ends. Options go to \`ray start\`:

    $0 worker 10.0.0.1 --num-cpus=8
END
}

is_running() {
    [[ -e $lock ]] && ! flock --nonblock "$lock" true
}

stop() {
    is_running || fail "No node was started in the background here."
    kill "$(cat "$lock")"
    flock "$lock" true
}

supervise() {
    local child
    trap 'kill "$child" 2>/dev/null; wait; exit 0' TERM INT
    while true; do
        ray start --block "$@" 9>&- &
        child=$!
        wait "$child" || true
        echo "$(date): Ray ended, and starts again in 5 s."
        sleep 5 9>&- &
        child=$!
        wait "$child"
    done
}

await_start() {
    until grep -q -e 'Ray runtime started' -e 'Ray ended' "$log"; do sleep 0.5; done
    grep -q 'Ray runtime started' "$log" && return
    stop
    tail -n 20 "$log" >&2
    fail "Ray did not start. The whole log is $log."
}

foreground=false
if [[ ${1:-} == --foreground ]]; then
    foreground=true
    shift
fi
case ${1:-} in
head)
    role=(--head --port=6379 --ray-client-server-port=10001 --include-dashboard=true "${@:2}")
    # For the coordinator and Ray itself.
    spare_cores=1
    ;;
worker)
    [[ ${2:-} == [!-]* ]] || fail "Give the head's address: $0 worker HEAD"
    [[ $2 == *:* ]] && head=$2 || head=$2:6379
    role=("--address=$head" "${@:3}")
    spare_cores=0
    ;;
stop) stop && exit ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

# shellcheck source=SCRIPTDIR/environment.sh
. "$deploy/environment.sh"
PATH=$deploy/../.venv/bin:$PATH
command -v ray >/dev/null || fail "Ludogen is not installed. Run $deploy/install.sh."
[[ -n ${RAY_AUTH_TOKEN:-} || -s ${RAY_AUTH_TOKEN_PATH:-$HOME/.ray/auth_token} ]] ||
    fail "There is no token. Make one with \`ray get-auth-token --generate\`," \
        "and copy ~/.ray/auth_token to every machine."
cores=$(ludogen_cores) || fail "Ludogen is not installed. Run $deploy/install.sh."

if $foreground; then
    # A later option overrides an earlier.
    supervise "--num-cpus=$((cores - spare_cores))" "${role[@]}"
fi
mkdir -p "$state"
exec 9>>"$lock"
flock --nonblock 9 || fail "A node already runs here. End it with: $0 stop"
: >"$log"
setsid "$0" --foreground "$@" </dev/null >>"$log" 2>&1 &
echo $! >"$lock"
exec 9>&-
await_start
echo "Ray runs here, and is restarted if it ends. Its log is $log."
