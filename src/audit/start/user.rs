//! Who a container runs as, after runc's `GetExecUser`, and what the kernel lets them do.

use super::launch::Security;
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
pub enum Right {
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
    /// This name is not in that file.
    Absent {
        name: String,
        file: &'static str,
    },
    Unread(&'static str),
}

impl User {
    /// `spec` is as in `USER`: a name or a number, and perhaps a group's after a colon.
    pub fn look_up(spec: &str, files: &Inventory, pod: &Security) -> Result<Self, Unresolved> {
        let spec = pod.run_as_user.map_or_else(|| spec.to_owned(), |uid| uid.to_string());
        let (user, group) = spec.split_once(':').unwrap_or((&spec, ""));
        let user = if user.is_empty() { "0" } else { user };
        let (uid, account) = find(files, "/etc/passwd", user)?;
        let mut groups = vec![match pod.run_as_group {
            Some(gid) => gid,
            None if !group.is_empty() => find(files, "/etc/group", group)?.0,
            None => account.get(3).and_then(|gid| gid.parse().ok()).unwrap_or_default(),
        }];
        let is_member = |entry: &Vec<String>| {
            let members = entry.get(3).zip(account.first());
            members.is_some_and(|(members, name)| members.split(',').any(|member| member == name))
        };
        let joined = entries(files.settings("/etc/group").unwrap_or_default()).filter(is_member);
        groups.extend(joined.filter_map(|entry| id_of(&entry)).chain(pod.more_groups.clone()));
        Ok(Self { uid, groups, capabilities: bounding_set(pod) })
    }

    pub fn may(&self, right: Right, access: Access) -> bool {
        access.rights_of(self.uid, &self.groups) & right as u16 != 0
            || self.overrides_modes() && (right == Right::Read || access.mode & 0o111 != 0)
    }

    pub fn may_enter(&self, directory: Access) -> bool {
        self.overrides_modes() || self.may(Right::Execute, directory)
    }

    /// Any other user loses the capability with the first `execve`, if a runtime grants it at all.
    fn overrides_modes(&self) -> bool {
        self.uid == 0 && self.capabilities & DAC_OVERRIDE != 0
    }
}

pub fn capability_names(set: u64) -> impl Iterator<Item = &'static str> {
    let all = CAPABILITIES.split(' ').enumerate();
    all.filter_map(move |(bit, name)| (set >> bit & 1 == 1).then_some(name))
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

/// The ID for a name or a number, and its entry's fields. A number needs no entry.
fn find(
    files: &Inventory,
    file: &'static str,
    name: &str,
) -> Result<(u32, Vec<String>), Unresolved> {
    let (number, content) = (name.parse().ok(), files.settings(file));
    let entry = entries(content.unwrap_or_default())
        .find(|entry| number.map_or(entry[0] == name, |number| id_of(entry) == Some(number)));
    match (entry, number) {
        (Some(entry), _) => Ok((id_of(&entry).unwrap_or_default(), entry)),
        (None, Some(number)) => Ok((number, Vec::new())),
        (None, None) if content.is_none() => Err(Unresolved::Unread(file)),
        (None, None) => Err(Unresolved::Absent { name: name.to_owned(), file }),
    }
}

fn entries(file: &[u8]) -> impl Iterator<Item = Vec<String>> {
    let fields =
        |line| String::from_utf8_lossy(line).trim().split(':').map(str::to_owned).collect();
    file.split(|&byte| byte == b'\n').map(fields)
}

fn id_of(entry: &[String]) -> Option<u32> {
    entry.get(2)?.parse().ok()
}
