#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest: `-L cluster` and
# `-L install` run the slow tests of SLURM, kills and packaging, which are left out by default.
set -euo pipefail
# shellcheck source=jobs/setup.sh
source "$(dirname "$0")/../jobs/setup.sh"

probes+=([python3-scipy]="has_module scipy" [python3-yaml]="has_module yaml")
probes+=([python3-mpi4py]="has_module mpi4py")
ensure_packages ca-certificates python3-mpi4py python3-scipy python3-yaml file
ensure_packages chromium chromium-driver python3-selenium ||
    echo "The tests of the report in a browser will be skipped." >&2
build "$root/build" all
"$python" "$root/postproc/fetch_data.py" --missing ||
    echo "The tests on real measurements will be skipped." >&2
[ $# -gt 0 ] || set -- -LE 'cluster|install'
cd "$root/build"
exec ctest --output-on-failure -j "$(nproc)" "$@"
