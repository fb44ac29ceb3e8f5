//! What `ci/images` builds, pushes and refuses.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::dist::Arch;
use crate::support::layout::{Layout, SHIPPED, ci_images, opm_base};
use crate::support::node::Node;
use crate::support::registry::Registry;
use crate::support::{Run, files_in};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn is_binary_for(arch: Arch, path: &Path) -> bool {
    !path.is_symlink() && fs::read(path).unwrap() == fs::read(arch.binary()).unwrap()
}

#[test]
fn each_image_is_one_index_of_all_platforms() {
    for image in [&SHIPPED.util, &SHIPPED.opm] {
        let index: Value = serde_json::from_str(&image.index()).unwrap();
        let manifests = index["manifests"].as_array().unwrap();
        let platforms: Vec<_> = manifests.iter().map(|entry| entry["platform"].clone()).collect();
        let platform = |arch: &Arch| json!({"os": "linux", "architecture": arch.name});
        assert_eq!(platforms, Arch::built().iter().map(platform).collect::<Vec<_>>());
    }
}

#[test]
fn the_util_image_holds_one_file_under_four_names() {
    for arch in Arch::built() {
        let root = SHIPPED.util.unpack(arch);
        let entries = walkdir::WalkDir::new(&root).min_depth(1).sort_by_file_name();
        let names: Vec<_> =
            entries.into_iter().map(|entry| entry.unwrap().file_name().to_owned()).collect();
        assert_eq!(names, ["bin", "copy-content", "cp", "cpb", "opm"]);
        assert!(is_binary_for(arch, &root.path().join("bin/cpb")));
        for link in ["bin/copy-content", "bin/cp", "bin/opm"] {
            assert_eq!(fs::read_link(root.path().join(link)).unwrap(), Path::new("cpb"));
        }

        let image = SHIPPED.util.config(arch);
        assert_eq!(image["architecture"], arch.name);
        assert_eq!(image["config"]["User"], "1001");
        assert_eq!(image["config"]["Env"], json!(["PATH=/bin"]));
        assert_eq!(image["config"]["Entrypoint"], json!(["/bin/cpb"]));
        assert_eq!(image["config"]["Labels"]["org.opencontainers.image.version"], VERSION);
    }
}

#[test]
fn the_opm_image_adds_our_binary_to_its_base_and_nothing_else() {
    for arch in Arch::built() {
        let root = SHIPPED.opm.unpack(arch);
        assert!(is_binary_for(arch, &root.path().join("opt/cpb/bin/opm")));
        let mut others = files_in(root.path());
        others.remove("opt/cpb/bin/opm");
        assert!(others == files_in(SHIPPED.base.unpack(arch).path()));

        let (base, ours) = (SHIPPED.base.config(arch), SHIPPED.opm.config(arch));
        assert_eq!(ours["architecture"], arch.name);
        for setting in ["User", "Entrypoint", "Cmd"] {
            assert_eq!(ours["config"][setting], base["config"][setting]);
        }
        let variables = |image: &Value| {
            let list = image["config"]["Env"].as_array().unwrap().iter();
            BTreeSet::from_iter(
                list.map(|one| one.as_str().unwrap().replace("=/opt/cpb/bin:", "=")),
            )
        };
        assert_eq!(variables(&ours), variables(&base));
        let layers = |image: &Value| image["rootfs"]["diff_ids"].as_array().unwrap().clone();
        assert_eq!(layers(&ours).split_last().unwrap().1, layers(&base));
    }
}

/// Makes `/bin` a link to `/usr/bin`, as today's distributions do.
fn merge_usr(files: &Path) {
    fs::create_dir(files.join("usr")).unwrap();
    fs::rename(files.join("bin"), files.join("usr/bin")).unwrap();
    symlink("usr/bin", files.join("bin")).unwrap();
}

/// Builds on a base that `arrange` has changed, and runs both opms in the result.
fn assert_both_opms_run(arrange: impl FnOnce(&Path)) {
    let (directory, host) = (tempdir().unwrap(), Arch::host());
    let base = opm_base(directory.path(), &[host], arrange);
    ci_images(&base, directory.path()).args(["--arch", host.name, "cpb-opm"]).run().succeeds();

    let node = Node::new(host);
    let image = node.pull(&Layout(directory.path().join("cpb-opm")));
    for opm in ["/bin/opm", "opm"] {
        assert_eq!(node.run(&image, &[], &[opm, "serve"]).stdout, "<serve><><pid 1>");
    }
    node.run(&image, &[], &["opm", "alpha", "bundle", "extract", "--help"]).prints("--dry-run");
    node.run(&image, &[], &["busybox", "test", "-L", "/bin"]).succeeds();
}

#[test]
fn a_base_may_have_bin_as_a_link() {
    assert_both_opms_run(merge_usr);
}

#[test]
fn a_base_may_have_opm_as_a_link() {
    assert_both_opms_run(|files| {
        merge_usr(files);
        fs::create_dir(files.join("bin/registry")).unwrap();
        fs::rename(files.join("bin/opm"), files.join("bin/registry/opm")).unwrap();
        symlink("/bin/registry/opm", files.join("bin/opm")).unwrap();
    });
}

fn copy(flags: &[&str], from: &str, to: &str) {
    let plain_http = ["copy", "--src-tls-verify=false", "--dest-tls-verify=false"];
    Command::new("skopeo").args(plain_http).args(flags).args([from, to]).run().succeeds();
}

#[test]
fn an_index_that_lacks_a_platform_is_refused_as_the_base() {
    let (directory, lacking) = (tempdir().unwrap(), Arch::foreign().next().unwrap());
    let base = opm_base(directory.path(), &[Arch::host()], |_| {});
    let built = ci_images(&base, directory.path()).args(["--arch", lacking.name, "cpb-opm"]).run();
    built.exits(1).logs(&format!("for {lacking}: see --opm-base"));
}

#[test]
fn an_image_of_another_platform_is_refused_as_the_base_and_nothing_is_pushed() {
    let (registry, output) = (Registry::start(), tempdir().unwrap());
    let (prefix, lacking) = (registry.address.to_string(), Arch::foreign().next().unwrap());
    let base = format!("{prefix}/opm:real");
    copy(&[], &SHIPPED.base.reference(), &format!("docker://{base}"));

    let mut build = ci_images(&SHIPPED.base, output.path());
    build.args(["--opm-base", &base, "--arch", lacking.name, "--push", &prefix]);
    build.arg("--insecure").run().exits(1).logs(&format!("has no {lacking} variant"));

    let catalog = format!("http://{prefix}/v2/_catalog");
    let listed = Command::new("curl").args(["--noproxy", "*", &catalog]).run().succeeds();
    assert_eq!(listed.json()["repositories"], json!(["opm"]));
}

#[test]
fn a_base_with_a_foreign_binary_fails_the_audit() {
    let (context, foreign) = (tempdir().unwrap(), Arch::foreign().next().unwrap());
    let base = opm_base(context.path(), &[foreign, Arch::host()], |files| {
        fs::copy("/bin/busybox", files.join("bin/sh")).unwrap();
    });
    let built = ci_images(&base, context.path()).args(["--arch", foreign.name, "cpb-opm"]).run();
    built.exits(1).logs("error[foreign-binary]: /bin/sh").logs("does not pass cpb audit");
}

#[test]
fn our_own_image_is_refused_as_the_base() {
    let output = tempdir().unwrap();
    let refusal = ci_images(&SHIPPED.opm, output.path()).arg("cpb-opm").run().exits(1);
    refusal.logs("already holds cpb");
}

#[test]
fn a_base_without_opm_is_refused() {
    let context = tempdir().unwrap();
    let base = opm_base(context.path(), &[Arch::host()], |files| {
        fs::rename(files.join("bin/opm"), files.join("bin/other")).unwrap();
    });
    let built =
        ci_images(&base, context.path()).args(["--arch", Arch::host().name, "cpb-opm"]).run();
    built.exits(1).logs("has no /bin/opm");
}

#[test]
fn a_second_build_pushes_the_same_images() {
    let (registry, output) = (Registry::start(), tempdir().unwrap());
    let prefix = format!("{}/olm", registry.address);
    let base = format!("{prefix}/opm:real");
    copy(&["--all"], &SHIPPED.base.reference(), &format!("docker://{base}"));

    let mut build = ci_images(&SHIPPED.base, output.path());
    build.args(["--opm-base", &base, "--push", &prefix, "--insecure"]).run().succeeds();

    for (name, first) in [("cpb", &SHIPPED.util), ("cpb-opm", &SHIPPED.opm)] {
        let pulled = Layout(output.path().join("pulled"));
        copy(&["--all"], &format!("docker://{prefix}/{name}:{VERSION}"), &pulled.reference());
        assert_eq!(pulled.index(), Layout(output.path().join(name)).index());
        // The manifests and the history name the base, which came from elsewhere.
        for arch in Arch::built() {
            let (again, first) = (pulled.config(arch), first.config(arch));
            assert!(first["rootfs"]["diff_ids"][0].is_string());
            for field in ["architecture", "created", "config", "rootfs"] {
                assert_eq!(again[field], first[field]);
            }
        }
    }
}

#[test]
fn a_push_that_fails_fails_the_command() {
    let (registry, output) = (Registry::start(), tempdir().unwrap());
    let mut build = ci_images(&SHIPPED.base, output.path());
    // Without --insecure, plain HTTP is refused.
    build.args(["--arch", Arch::host().name, "--push", &registry.address.to_string(), "cpb"]);
    build.run().exits(1).logs("HTTPS client");
}
