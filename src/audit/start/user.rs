//! Who a container runs as, after runc's `GetExecUser`, and what the kernel lets them do.

use super::container::Security;
use crate::audit::inventory::Inventory;
use crate::base::tree::Access;

/// In the order of their bits.
const CAPABILITIES: &str = "CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID \
    SETPCAP LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER \
    SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE \
    SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN \
    SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE";
/// What containerd and Docker grant. CRI-O grants fewer.
const DEFAULT_CAPABILITIES: u64 = 0xA804_25FB;
const DAC_OVERRIDE: u64 = 1 << 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Read = 4,
    Execute = 1,
}

pub struct User {
    pub uid: u32,
    /// The first is the primary one.
    pub groups: Vec<u32>,
    /// The bounding set.
    pub capabilities: u64,
}

pub enum Unresolved {
    Absent { name: String, file: &'static str },
    Unread(&'static str),
}

/// A line of `/etc/passwd` or `/etc/group`.
struct Entry {
    /// `None` for a number that has no line.
    name: Option<String>,
    id: Option<u32>,
    /// A user's group, or a group's members.
    related: Option<String>,
}

impl User {
    /// `spec` is as in `USER`: a name or a number, and perhaps a group's after a colon.
    pub fn look_up(spec: &str, files: &Inventory, pod: &Security) -> Result<Self, Unresolved> {
        let spec = pod.run_as_user.map_or_else(|| spec.to_owned(), |uid| uid.to_string());
        let (user, group) = spec.split_once(':').unwrap_or((&spec, ""));
        let account = find(files, "/etc/passwd", if user.is_empty() { "0" } else { user })?;
        let gid = match pod.run_as_group {
            None if group.is_empty() => account.related.and_then(|gid| gid.parse().ok()),
            None => find(files, "/etc/group", group)?.id,
            gid => gid,
        };
        let mut groups = vec![gid.unwrap_or_default()];
        for group in entries(files.config("/etc/group").unwrap_or_default()) {
            if let (Some(gid), Some(members), Some(name)) = (group.id, group.related, &account.name)
                && members.split(',').any(|member| member == name)
            {
                groups.push(gid);
            }
        }
        groups.extend(&pod.more_groups);
        Ok(Self { uid: account.id.unwrap_or_default(), groups, capabilities: bounding_set(pod) })
    }

    pub fn may(&self, permission: Permission, access: Access) -> bool {
        access.rights_of(self.uid, &self.groups) & permission as u16 != 0
            || self.overrides_modes()
                && (permission == Permission::Read || access.mode & 0o111 != 0)
    }

    pub fn may_enter(&self, directory: Access) -> bool {
        self.overrides_modes() || self.may(Permission::Execute, directory)
    }

    /// Any other user loses the capability with the first `execve`, if a runtime grants it at all.
    fn overrides_modes(&self) -> bool {
        self.uid == 0 && self.capabilities & DAC_OVERRIDE != 0
    }
}

pub fn capability_names(set: u64) -> impl Iterator<Item = &'static str> {
    let all = CAPABILITIES.split(' ').enumerate();
    all.filter(move |(bit, _)| set >> bit & 1 == 1).map(|(_, name)| name)
}

/// `ALL` is applied first, so that single names can amend it.
fn bounding_set(pod: &Security) -> u64 {
    let has_all = |names: &[String]| names.iter().any(|name| name.eq_ignore_ascii_case("ALL"));
    let set_of = |names: &[String]| {
        let bit = |name: &String| {
            let name = name.trim_start_matches("CAP_");
            CAPABILITIES.split(' ').position(|known| known.eq_ignore_ascii_case(name))
        };
        names.iter().filter_map(bit).fold(0, |set, bit| set | 1 << bit)
    };
    let base = match (has_all(&pod.dropped_capabilities), has_all(&pod.added_capabilities)) {
        (true, _) => 0,
        (false, true) => u64::MAX,
        (false, false) => DEFAULT_CAPABILITIES,
    };
    (base | set_of(&pod.added_capabilities)) & !set_of(&pod.dropped_capabilities)
}

/// `name` may be a number, which needs no line.
fn find(files: &Inventory, file: &'static str, name: &str) -> Result<Entry, Unresolved> {
    let content = files.config(file);
    let mut entries = entries(content.unwrap_or_default());
    if let id @ Some(_) = name.parse().ok() {
        let bare = Entry { name: None, id, related: None };
        return Ok(entries.find(|entry| entry.id == id).unwrap_or(bare));
    }
    entries.find(|entry| entry.name.as_deref() == Some(name)).ok_or_else(|| match content {
        Some(_) => Unresolved::Absent { name: name.to_owned(), file },
        None => Unresolved::Unread(file),
    })
}

fn entries(file: &[u8]) -> impl Iterator<Item = Entry> {
    file.split(|&byte| byte == b'\n').map(|line| {
        let line = String::from_utf8_lossy(line);
        let mut fields = line.trim().split(':').map(str::to_owned);
        let (name, id, related) = (fields.next(), fields.nth(1), fields.next());
        Entry { name, id: id.and_then(|id| id.parse().ok()), related }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::{Root, strings};

    fn look_up(spec: &str, pod: &Security) -> Result<(u32, Vec<u32>), String> {
        let root = Root::default()
            .with("/etc/passwd", "root:x:0:0::/:\napp:x:1001:1002::/:\n")
            .with("/etc/group", "wheel:x:10:\nstaff:x:50:other,app\n");
        match User::look_up(spec, &root.inventory(), pod) {
            Ok(user) => Ok((user.uid, user.groups)),
            Err(Unresolved::Absent { name, file }) => Err(format!("{name} {file}")),
            Err(Unresolved::Unread(file)) => panic!("{file} was not kept"),
        }
    }

    #[test]
    fn a_name_needs_an_entry_and_a_number_does_not() {
        for (spec, expected) in [
            ("", Ok((0, vec![0]))),
            ("app", Ok((1001, vec![1002, 50]))),
            ("1001:wheel", Ok((1001, vec![10, 50]))),
            ("7", Ok((7, vec![0]))),
            ("7:8", Ok((7, vec![8]))),
            ("nobody", Err("nobody /etc/passwd".into())),
            ("app:none", Err("none /etc/group".into())),
        ] {
            assert_eq!(look_up(spec, &Security::default()), expected, "{spec}");
        }
    }

    #[test]
    fn the_pod_overrides_the_image() {
        let ids = Security { run_as_user: Some(7), run_as_group: Some(8), ..Security::default() };
        let pod = Security { more_groups: vec![9], ..ids };
        assert_eq!(look_up("nobody:none", &pod), Ok((7, vec![8, 9])));
    }

    #[test]
    fn single_capabilities_amend_all() {
        let pod = Security {
            added_capabilities: strings(&["CAP_NET_ADMIN", "kill", "CHOWN"]),
            dropped_capabilities: strings(&["all", "CHOWN"]),
            ..Security::default()
        };
        assert_eq!(capability_names(bounding_set(&pod)).collect::<Vec<_>>(), ["KILL", "NET_ADMIN"]);
    }

    #[test]
    fn even_root_executes_only_what_someone_may() {
        let root = User { uid: 0, groups: vec![0], capabilities: DEFAULT_CAPABILITIES };
        let file = |mode| Access { mode, uid: 7, gid: 7 };
        assert!(root.may(Permission::Read, file(0o000)));
        assert!(root.may(Permission::Execute, file(0o100)));
        assert!(!root.may(Permission::Execute, file(0o666)));
        assert!(!User { capabilities: 0, ..root }.may(Permission::Execute, file(0o700)));
    }
}
