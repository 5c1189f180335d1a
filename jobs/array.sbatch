#!/bin/bash
# Many studies, one to each element of a job array. NAME.yaml gives NAME.h5 and its report in the
# current directory; a/NAME.yaml and b/NAME.yaml give a/NAME.h5 and b/NAME.h5, beside the studies.
# Each element requeues itself until its study is finished.
#
#     sbatch --array=1-3 [SLURM OPTIONS] array.sbatch A.yaml B.yaml C.yaml
#
#SBATCH --job-name=amstudy
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# SLURM runs a copy of this script, so ask it where the original lies.
jobs=${AMSTUDY_JOBS:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n '/^ *Command=/{s|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p;q}' || true)}
# shellcheck source=jobs/batch.sh
source "$jobs/batch.sh"

number=${SLURM_ARRAY_TASK_ID:-0}
if [ "$number" -lt 1 ] || [ "$number" -gt $# ]; then
    echo "There are $# studies: submit them with sbatch --array=1-$#" >&2
    exit 2
fi

# get_results_path STUDY ALL_STUDIES...
get_results_path() {
    local other name match_count=0
    name=$(basename "${1%.*}")
    for other in "${@:2}"; do
        [ "$(basename "${other%.*}")" != "$name" ] || match_count=$((match_count + 1))
    done
    if [ "$match_count" = 1 ]; then realpath -m "$name.h5"; else realpath -m "${1%.*}.h5"; fi
}

study=${!number}
results=$(get_results_path "$study" "$@")
for ((index = 1; index < number; index++)); do
    if [ "$(get_results_path "${!index}" "$@")" = "$results" ]; then
        echo "${!index} and $study would both write $results: rename one of them" >&2
        exit 2
    fi
done
run_study "$study" "$results"
