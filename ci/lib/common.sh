# shellcheck shell=bash
# Sourced first by every script in ci/ and bench/.

set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tools=$(realpath -m "${CPB_TOOLS:-$root/.tools}")
export CPB_TOOLS=$tools
export PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$tools/bin:$PATH:/usr/sbin

# The file by which `ci/build --quick` marks its folder.
# shellcheck disable=SC2034 # used by the scripts that source this one
quick_marker=not-for-release

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

package_version() { sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' "$root/Cargo.toml"; }

# last_commit FORMAT FALLBACK. A source archive has no history, though a folder above it may.
last_commit() {
    if [[ -e $root/.git ]]; then git -C "$root" log -1 --abbrev=12 --format="$1"; else echo "$2"; fi
}

revision() { echo "${CPB_REVISION:-$(last_commit %h unknown)}"; }

commit_time() { echo "${SOURCE_DATE_EPOCH:-$(last_commit %ct 0)}"; }

# Prints the first engine that answers.
container_engine() {
    local engine
    for engine in ${CROSS_CONTAINER_ENGINE:-docker podman}; do
        "$engine" info &>/dev/null && echo "$engine" && return
    done
}

rust_version() { rustc --version | cut -d' ' -f2; }

# Where `ci/tools rust-src` puts the toolchain that builds the static binaries. Never inside the
# repository: there cargo would write the standard library's paths into them as if they were ours.
toolchain_twin() {
    local parent=$tools
    [[ $tools/ != "$(realpath "$root")"/* ]] || parent=${XDG_CACHE_HOME:-$HOME/.cache}/cpb
    echo "$parent/rust-$(rust_version)"
}

# Prints the comment at the head of the running script.
usage() { sed -n '2,/^$/s/^# \?//p' "$0"; }

case ${1-} in -h | --help) usage && exit ;; esac
