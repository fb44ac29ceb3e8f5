//! The failures that users reported against operator-lifecycle-manager, by their numbers there.

use std::fs;

use serde_json::json;
use tempfile::tempdir;

use crate::support::Run;
use crate::support::cluster::ConfigMap;
use crate::support::dist::Arch;
use crate::support::job::{BundleImage, FROM_SCRATCH, assert_unpacks, distribution, unpack};
use crate::support::layout::{SHIPPED, ci_images};
use crate::support::node::Node;

/// The s390x image held an amd64 `/bin/cp` beside s390x programs.
#[test]
fn olm_2861_exec_format_error_from_an_amd64_cp_in_the_s390x_image() {
    // qemu-s390x runs nothing but s390x code, so `cp` and what it copies are both that.
    let node = Node::new(Arch::S390X).env("CPB_ALLOW_EMULATION", "1");
    let image = node.pull(&SHIPPED.util);
    node.run(&image, &["/util"], &["/bin/cp", "-Rv", "/bin/cpb", "/util/cpb"]).succeeds();
    node.run(&image, &["/util"], &["/util/cpb", "--version"]).prints("s390x-unknown-linux-musl");

    // Nor can such an image be built.
    let dist = tempdir().unwrap();
    fs::create_dir(dist.path().join("s390x")).unwrap();
    fs::copy(Arch::AMD64.binary(), dist.path().join("s390x/cpb")).unwrap();
    let mut build = ci_images(&SHIPPED.base, dist.path());
    let refusal = build.args(["--arch", "s390x", "--dist"]).arg(dist.path()).run().exits(1);
    refusal.logs("s390x/cpb is for another machine");
}

const NEWER_THAN_LINUX_3_10: &str = "sched_setattr sched_getattr renameat2 seccomp getrandom \
    memfd_create kexec_file_load bpf execveat userfaultfd membarrier mlock2 copy_file_range \
    preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents rseq pidfd_send_signal \
    io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig fsmount \
    fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise \
    epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule \
    landlock_restrict_self memfd_secret process_mrelease futex_waitv set_mempolicy_home_node \
    cachestat fchmodat2";

/// An old runtime's seccomp profile answers the calls that it does not know with EPERM.
#[test]
fn olm_3058_pthread_create_failed_under_an_old_seccomp_profile() {
    let distribution = distribution();
    let with_perl = distribution.build(Arch::host());
    for errno in [libc::EPERM, libc::ENOSYS] {
        let names: Vec<_> = NEWER_THAN_LINUX_3_10.split_whitespace().collect();
        let profile = json!({
            "defaultAction": "SCMP_ACT_ALLOW",
            "syscalls": [{"names": names, "action": "SCMP_ACT_ERRNO", "errnoRet": errno}],
        });
        let node = Node::new(Arch::host()).seccomp(&profile);

        // The profile does refuse the call that glibc's pthread_create begins with.
        let clone3 = format!("syscall({}, 0, 0); print $! + 0", libc::SYS_clone3);
        let image = node.pull(&with_perl);
        assert_eq!(node.run(&image, &[], &["perl", "-e", &clone3]).stdout, errno.to_string());

        assert_unpacks(node, &BundleImage::new(FROM_SCRATCH));
    }
}

/// On arm64 the pod sat in `Init:Error`, and the logs of `extract` had nothing to say.
#[test]
fn olm_2846_init_error_on_arm64_with_no_cause_to_be_found() {
    // It is arm64 where that is built and foreign.
    let arch = Arch::foreign().next().unwrap();
    let emulated = || Node::new(arch).env("CPB_ALLOW_EMULATION", "1");
    assert_unpacks(emulated(), &BundleImage::new(FROM_SCRATCH));

    // Each init container that fails leaves its cause where `kubectl describe pod` shows it.
    let no_annotations = BundleImage::new("FROM scratch\nCOPY bundle/manifests /manifests");
    let foreign = Node::new(arch);
    for (node, container, code, cause) in
        [(foreign, "util", 3, "wrong architecture"), (emulated(), "pull", 4, "annotations.yaml")]
    {
        let ended = unpack(node, &no_annotations, &ConfigMap::create());
        assert_eq!(ended.container, container);
        ended.outcome.fails(code, &[cause]);
        let message = ended.termination_message;
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    }
}
