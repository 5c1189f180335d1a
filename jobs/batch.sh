# shellcheck shell=bash
# What the sbatch scripts share. They set $jobs to this folder first.
jobs=${jobs:?}
# shellcheck source=jobs/site.sh
source "${AMSTUDY_SITE:-$jobs/site.sh}"
export AMSTUDY_PYTHON OPENBLAS_NUM_THREADS=${OPENBLAS_NUM_THREADS:-1}

this_job=$SLURM_JOB_ID
[ -z "${SLURM_ARRAY_JOB_ID:-}" ] || this_job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

find_program() {
    local candidate
    for candidate in "$AMSTUDY" "$jobs/../build/amstudy" "$jobs/../../../bin/amstudy" amstudy; do
        command -v "$candidate" && return
    done
    echo "Cannot find amstudy: set AMSTUDY in $jobs/site.sh" >&2
    return 1
}

# amstudy keeps its own clock, because not every launcher passes on SLURM's warning signal.
time_limit_option() {
    local end seconds
    end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs "$this_job" --format %e) || return 0
    [[ $end =~ ^[0-9]+$ ]] || return 0 # the job has no limit
    seconds=$((end - $(date +%s) - AMSTUDY_MARGIN_SECONDS))
    echo "--max-time=$((seconds > 1 ? seconds : 1))s"
}

write_report() {
    local program=$1 results=$2
    if [ -x "$program-report" ]; then
        "$program-report" "$results"
    else
        AMSTUDY=$program "${AMSTUDY_PYTHON:-${CONDA_PREFIX:-/usr}/bin/python3}" \
            "$jobs/../postproc/report.py" "$results"
    fi || echo "$results is complete, but its report failed: see AMSTUDY_PYTHON in site.sh" >&2
}

requeue() {
    if [ "${SLURM_RESTART_COUNT:-0}" -ge "$AMSTUDY_MAX_REQUEUES" ]; then
        echo "Still unfinished after $AMSTUDY_MAX_REQUEUES requeues: submit it again to go on" >&2
        return 75
    fi
    scontrol requeue "$this_job"
}

# run_study STUDY.yaml OUT.h5 [OPTION]...
run_study() {
    local study=$1 results=$2 program launcher limit status=0
    shift 2
    program=$(find_program)
    limit=$(time_limit_option)
    read -ra launcher <<<"$AMSTUDY_LAUNCHER"
    # srun must let every rank exit with its own status, yet end the step if one of them dies.
    SLURM_KILL_BAD_EXIT=0 SLURM_WAIT=30 \
        "${launcher[@]}" "$program" run "$study" -o "$results" ${limit:+"$limit"} "$@" || status=$?
    case $status in
    0) write_report "$program" "$results" ;;
    75) requeue ;;
    *) return "$status" ;;
    esac
}
