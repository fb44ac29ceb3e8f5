//! Who may start what, beside podman and runc with the capabilities dropped.

use std::fs;

use serde_json::{Value, json};
use tar::{Builder, EntryType};

use super::findings;
use crate::support::Sandbox;
use crate::support::dist::Arch;
use crate::support::handmade::{Handmade, header};
use crate::support::node::Node;

/// `cap_net_admin+ep`.
const NET_ADMIN: [u8; 20] = [1, 0, 0, 2, 0, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// Each directory has a BusyBox named `true`.
pub fn layer() -> Vec<u8> {
    let (mut tar, busybox) = (Builder::new(Vec::new()), fs::read("/bin/busybox").unwrap());
    let mut add = |path: &str, mode, (uid, gid), content: &[u8]| {
        if path == "capable/true" {
            tar.append_pax_extensions([("SCHILY.xattr.security.capability", &NET_ADMIN[..])])
                .unwrap();
        }
        let kind = if path.ends_with('/') { EntryType::Directory } else { EntryType::Regular };
        let mut header = header(kind, mode, content.len() as u64);
        header.set_uid(uid);
        header.set_gid(gid);
        tar.append_data(&mut header, path, content).unwrap();
    };
    add("etc/", 0o755, (0, 0), b"");
    add("etc/passwd", 0o644, (0, 0), b"root:x:0:0::/:/bin/sh\napp:x:1001:1001::/:/bin/sh\n");
    add("etc/group", 0o644, (0, 0), b"root:x:0:\nstaff:x:50:other,app\n");
    add("sh", 0o755, (0, 0), &busybox);
    add("unreadable.sh", 0o711, (0, 0), b"#!/sh\n");
    for (directory, directory_mode, mode, owner) in [
        ("root-only", 0o755, 0o744, (0, 0)),
        ("root-group", 0o755, 0o750, (0, 0)),
        ("staff", 0o755, 0o750, (0, 50)),
        ("not-owner", 0o755, 0o655, (1001, 0)),
        ("closed", 0o700, 0o755, (0, 0)),
        ("capable", 0o755, 0o755, (0, 0)),
    ] {
        add(&format!("{directory}/"), directory_mode, (0, 0), b"");
        add(&format!("{directory}/true"), mode, owner, &busybox);
    }
    tar.into_inner().unwrap()
}

#[test]
fn the_user_is_looked_up_and_checked_against_modes_and_owners() {
    let (sandbox, layers) = (Sandbox::new(), [layer()]);
    let node = Node::new(Arch::host());
    let image = node.import(&sandbox.write("layer.tar", &layers[0]));
    for (user, program, expected) in [
        ("root", "/root-only/true", ""),
        ("1001", "/root-only/true", "entrypoint-not-executable"),
        ("2000", "/root-group/true", ""),
        ("1001", "/root-group/true", "entrypoint-not-executable"),
        ("app:root", "/root-group/true", ""),
        ("app", "/staff/true", ""),
        ("app", "/not-owner/true", "entrypoint-not-executable"),
        ("app", "/closed/true", "entrypoint-not-executable"),
        ("app", "/unreadable.sh", "entrypoint-not-executable"),
        ("nonroot", "/staff/true", "unknown-user"),
        ("app:wheel", "/staff/true", "unknown-user"),
        ("app", "/capable/true", "missing-capability"),
    ] {
        let real = node.run_as(user, &image, program);
        assert_eq!(real.code == Some(0), expected.is_empty(), "{user} {program}: {real:?}");
        let (layout, process) = (Handmade(&sandbox), json!({"User": user, "Cmd": [program]}));
        layout.list(&[layout.image(Arch::host().name, process, &layers)]);
        let audit = sandbox.run("cpb audit oci:layout -o json");
        assert!(findings(&audit).len() <= 1);
        let code = &audit.json()["findings"][0]["code"];
        assert_eq!(Value::as_str(code).unwrap_or_default(), expected, "{user} {program}");
    }
}
