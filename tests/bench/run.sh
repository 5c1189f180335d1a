#!/usr/bin/env bash
# Runs each benchmark beside its peer, on the same work and cores, and prints medians and ratios.
# Name some to run only those: tests/bench/run.sh network solver
# With --write, it also updates their tables in docs/performance.md.
#
# The peers come from conda-forge, through micromamba, into build/peers or $AMSTUDY_PEERS.
set -euo pipefail
# shellcheck source=jobs/setup.sh
source "$(dirname "$0")/../../jobs/setup.sh"

peers=${AMSTUDY_PEERS:-$root/build/peers}
ensure_packages ca-certificates time
build "$root/build" all
"$python" "$root/postproc/fetch_data.py" >/dev/null 2>&1
[ -x "$peers/python/bin/python" ] || micromamba create -y -q -p "$peers/python" -c conda-forge \
    python=3.11 jax keras tensorflow-cpu scikit-learn scipy h5py
[ -x "$peers/dakota/bin/dakota" ] || micromamba create -y -q -p "$peers/dakota" -c conda-forge dakota

# Only the one program goes on the PATH, since Dakota's environment has an mpirun of its own.
mkdir -p "$peers/bin"
ln -sf "$peers/dakota/bin/dakota" "$peers/bin/dakota"
export PATH=$peers/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
exec "$peers/python/bin/python" -B "$root/tests/bench/table.py" "$root/build" "$@"
