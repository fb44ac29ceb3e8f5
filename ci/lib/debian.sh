# shellcheck shell=bash
# shellcheck disable=SC2154 # set by common.sh
# Debian's packages as plain files, for any architecture: the guests' systems, and the emulators
# that run them. Nothing is installed, so they neither need nor disturb this machine's own.

debian_suite=bookworm
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

debian_arch() { echo "${1/ppc64le/ppc64el}"; }

# apt_for ARCH APT-GET-ARGUMENT...: apt-get, as on an empty system of that architecture.
apt_for() {
    local arch state=$tools/apt/$1
    arch=$(debian_arch "$1")
    local apt=(
        apt-get -qq -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::Etc::Preferences=- -o Dir::Etc::PreferencesParts="$state/preferences"
        -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o APT::Sandbox::User=root
        -o Acquire::Languages=none -o Acquire::Retries=3 -o Debug::NoLocking=true
    )
    # The mirror drops a package when it has a newer one, so yesterday's list may not do.
    if [[ -z $(find "$state/updated" -mmin -60 2>/dev/null) ]]; then
        mkdir -p "$state"/{lists/partial,preferences}
        echo "deb [signed-by=$debian_keyring] ${CPB_DEBIAN_MIRROR:-http://deb.debian.org/debian}" \
            "$debian_suite main" >"$state/sources.list"
        "${apt[@]}" update --error-on=any
        touch "$state/updated"
    fi
    "${apt[@]}" "${@:2}"
}

# unpack_packages ARCH FOLDER PACKAGE...: those packages alone.
unpack_packages() {
    mkdir -p "$2/debs"
    (cd "$2/debs" && apt_for "$1" download "${@:3}")
    unpack_debs "$2"
}

# unpack_with_dependencies ARCH FOLDER PACKAGE...
unpack_with_dependencies() {
    mkdir -p "$2/debs/partial"
    apt_for "$1" install --download-only --no-install-recommends -o Dir::Cache::archives="$2/debs" "${@:3}"
    unpack_debs "$2"
}

unpack_debs() {
    local deb
    for deb in "$1"/debs/*.deb; do dpkg-deb --extract "$deb" "$1"; done
    rm -rf "$1/debs" "$1"/usr/share/{doc,locale,man}
}
