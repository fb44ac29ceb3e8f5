# shellcheck shell=bash
# The steps of ci/test: in turn or side by side, timed, and with a note of what did not run.

left_out=()
# Each running step's name, by its process.
declare -A background=()
step_logs=$(mktemp -d -t cpb-steps.XXXXXX)

stop_background() {
    local pid
    for pid in "${!background[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
    rm -rf "$step_logs"
}
trap stop_background EXIT

duration() { echo "$(($1 / 60)) min $(($1 % 60)) s"; }

# step NAME COMMAND...
step() {
    local start=$SECONDS
    say "$1"
    "${@:2}" || die "failed: $1"
    say "$1: passed in $(duration $((SECONDS - start)))"
}

# in_background NAME COMMAND...: its output is kept for wait_for_background.
in_background() {
    say "$1, in the background"
    # In a process group of its own, so that all of it can be stopped.
    set -m
    step "$@" &>"$step_logs/$1" </dev/null &
    set +m
    background[$!]=$1
}

wait_for_background() {
    local pid status
    for pid in "${!background[@]}"; do
        wait "$pid" && status=0 || status=$?
        cat "$step_logs/${background[$pid]}" >&2
        unset "background[$pid]"
        ((status == 0)) || exit "$status"
    done
}

# given VARIABLE WHAT: whether it is set. If not, WHAT is noted as left out.
given() {
    [[ -z ${!1-} ]] || return 0
    left_out+=("$2: $1 is not set")
    return 1
}

summarize() {
    local what
    say "passed in $(duration $SECONDS)"
    for what in "${left_out[@]}"; do say "left out $what"; done
}
