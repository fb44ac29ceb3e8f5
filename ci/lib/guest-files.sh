# shellcheck shell=bash
# shellcheck disable=SC2154 # set by common.sh and debian.sh
# For ci/tools: what the emulated guests are made of. Each part is a folder of $tools/guests.

# install_once PART [ARCH]: has make_PART fill a folder, which gets its name when it is whole.
install_once() {
    local folder=$tools/guests/$1${2:+-$2}
    [[ ! -d $folder ]] || return 0
    [[ -f $debian_keyring ]] || apt_install debian-archive-keyring
    say "unpacking from Debian's packages: $*"
    rm -rf "$folder.new"
    mkdir -p "$folder.new"
    "make_$1" "$folder.new" "${@:2}"
    mv "$folder.new" "$folder"
}

make_qemu() {
    unpack_with_dependencies "$(host_arch)" "$1" qemu-system-{x86,arm,ppc,misc}
    find "$1/usr/bin" -mindepth 1 -regextype egrep ! -regex '.*/qemu-system-(x86_64|aarch64|s390x|ppc64)' -delete
}

# The kernel, and in root/ busybox and the modules, numbered in the order in which they load.
make_kernel() {
    local all=$1/packages flavour module number=10
    case $2 in
    amd64 | arm64) flavour=cloud-$2 ;;
    s390x) flavour=s390x ;;
    ppc64le) flavour=powerpc64le ;;
    *) die "unknown architecture '$2'" ;;
    esac
    unpack_packages "$2" "$all" busybox-static "?reverse-depends(?exact-name(linux-image-$flavour))"
    mv "$all"/boot/vmlinu[xz]-* "$1/kernel"
    install -D "$all/bin/busybox" "$1/root/bin/busybox"
    mkdir "$1/root/modules"
    # One that is missing is built in, or is of no use on that machine.
    for module in virtio_ring virtio virtio_pci_{legacy,modern}_dev virtio_{pci,blk} {,net_}failover \
        virtio_net crc16 crc32c_generic mbcache jbd2 ext4 overlay llc stp bridge veth; do
        find "$all/lib/modules" -name "$module.ko" -exec cp {} "$1/root/modules/$((number++))-$module.ko" \;
    done
    rm -rf "$all"
}

# A disk with a kubelet and containerd. They are only copied here: nothing but the guest runs them.
make_node() {
    local all=$1/packages kubelet=$tools/conda/kubernetes/bin/kubelet
    [[ -f $kubelet ]] || install_kubernetes
    have mke2fs || apt_install e2fsprogs
    unpack_packages "$(host_arch)" "$all" containerd runc containernetworking-plugins busybox-static \
        mount libc6 libgcc-s1 libseccomp2 libmount1 libblkid1 libselinux1 libpcre2-8-0
    cp "$kubelet" "$all/usr/bin/"
    mke2fs -q -t ext4 -O ^has_journal -d "$all" "$1/disk" 4G
    rm -rf "$all"
}
