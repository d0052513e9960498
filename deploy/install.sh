#!/usr/bin/env bash
# Install this checkout into its .venv, with OpenCL for the CPU, on Debian 12+ or Ubuntu 24.04+.
# A GPU's OpenCL comes with its maker's driver.
set -euo pipefail

missing=()
for package in python3-venv pocl-opencl-icd; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
        missing+=("$package")
done
if ((${#missing[@]})); then
    apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "${missing[@]}"
fi

python3 "$(dirname "$0")/../run.py" --version
