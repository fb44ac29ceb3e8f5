# shellcheck shell=bash
# The architectures that we ship, by their OCI names.

# shellcheck disable=SC2034 # used by the scripts that source this one
all_arches=(amd64 arm64 s390x ppc64le)
# shellcheck disable=SC2034
mac_platforms=(darwin-arm64 darwin-amd64)

rust_target() {
    case $1 in
    amd64) echo x86_64-unknown-linux-musl ;;
    arm64) echo aarch64-unknown-linux-musl ;;
    s390x) echo s390x-unknown-linux-musl ;;
    ppc64le) echo powerpc64le-unknown-linux-musl ;;
    darwin-arm64) echo aarch64-apple-darwin ;;
    darwin-amd64) echo x86_64-apple-darwin ;;
    *) die "unknown architecture '$1': choose from ${all_arches[*]}" ;;
    esac
}

host_arch() {
    case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
    esac
}
