//! Which loader it is, and what its environment tells it.

use super::Loader;
use super::glibc::Glibc;
use super::musl::Musl;
use crate::audit::start::Trace;
use crate::audit::start::open::File;

impl<'t> Trace<'t> {
    pub(super) fn loader(&self, program: &File, file: &File<'t>) -> Option<Loader<'t>> {
        let library_path = self.environment.get("LD_LIBRARY_PATH").unwrap_or_default();
        let is_secure = self.gains_privileges(program);
        let mut names =
            [&file.path, &file.real].into_iter().filter_map(|it| it.file_name()?.to_str());
        if let Some(name) = names.find(|name| name.starts_with("ld-musl-")) {
            return Musl::new(self.subject.files, &file.path, name, library_path, is_secure)
                .map(Loader::Musl);
        }
        let dynamic = file.content.elf()?.program.as_ref().ok()?.dynamic()?;
        let dynamic = Some(dynamic).filter(|dynamic| !dynamic.default_paths.is_empty())?;
        Glibc::new(self.subject, dynamic, library_path, is_secure).map(Loader::Glibc)
    }

    /// Whether the kernel sets `AT_SECURE`.
    fn gains_privileges(&self, File { access, content, .. }: &File) -> bool {
        let may_change_id =
            self.container.security.as_ref().is_none_or(|it| !it.forbids_escalation);
        let changes_id = access.mode & 0o4000 != 0 && access.uid != self.user.uid
            || access.mode & 0o2010 == 0o2010 && access.gid != self.user.groups[0];
        may_change_id && changes_id
            || self.user.uid != 0 && content.elf().is_some_and(|elf| elf.capabilities != 0)
    }

    pub(super) fn preloaded(&self, loader: &Loader) -> Vec<String> {
        let file = self.subject.files.settings("/etc/ld.so.preload");
        let file = file.filter(|_| matches!(loader, Loader::Glibc(_))).unwrap_or_default();
        let variable = self.environment.get("LD_PRELOAD").unwrap_or_default();
        let list = format!("{variable} {}", String::from_utf8_lossy(file));
        list.split([' ', '\t', '\n', ':']).filter(|it| !it.is_empty()).map(str::to_owned).collect()
    }
}
