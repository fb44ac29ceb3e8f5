# shellcheck shell=bash
# Sourced first by every script in bench/.

# shellcheck source=ci/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../ci/lib/common.sh"
source "$root/ci/lib/arch.sh"

export PYTHONDONTWRITEBYTECODE=1

# Makes CPB_BIN and CPB_BASELINE absolute. Without CPB_BIN, it builds the binary that ships.
find_binaries() {
    "$root/ci/tools" time
    [[ -n ${CPB_BIN-} ]] || "$root/ci/build" "$(host_arch)"
    CPB_BIN=$(realpath -e "${CPB_BIN:-$root/dist/$(host_arch)/cpb}")
    CPB_BASELINE=${CPB_BASELINE:+$(realpath -e "$CPB_BASELINE")}
    export CPB_BIN CPB_BASELINE
}

print_header() { printf '%-18s %8s %8s %10s\n' '' 'wall s' 'CPU s' 'peak MiB'; }

# measure FOLDER NAME COMMAND...: prints a row, keeps the output in FOLDER/NAME.out, and returns
# the command's exit code.
measure() {
    local status=0
    env time --quiet --output "$1/times" --format '%e %U %S %M' "${@:3}" &>"$1/$2.out" || status=$?
    awk -v name="$2" '{ printf "%-18s %8.2f %8.2f %10.1f\n", name, $1, $2 + $3, $4 / 1024 }' "$1/times"
    return "$status"
}
