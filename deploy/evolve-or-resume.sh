#!/usr/bin/env bash
# For a batch job that may be started again: evolve-or-resume.sh DIR [ARGUMENT of evolve...]
set -euo pipefail

if ludogen status "$1" >/dev/null 2>&1; then
    exec ludogen resume "$1"
fi
exec ludogen evolve --out "$@"
