//! Loads a program's libraries, breadth first as both glibc's and musl's loaders do.

mod cache;
mod findings;
mod glibc;
mod musl;

use std::collections::HashMap;
use std::iter;
use std::path::{Path, PathBuf};

use super::open::{File, OpenError};
use super::user::Permission;
use super::{Ended, MAX_WORD_BYTES, Step, Trace, has_error};
use crate::base::elf::load::{Dynamic, Linking, Program};
use glibc::Glibc;

/// More have one cause, and the first tell it.
const MAX_ERRORS: usize = 10;
const UNREAD: &str = "is too large to examine without space in TMPDIR";

/// The program, its loader or one of its libraries.
struct Object<'o> {
    path: PathBuf,
    inode: u32,
    dynamic: &'o Dynamic,
    needed_by: Option<usize>,
}

enum Loader<'l> {
    Glibc(Glibc<'l>),
    /// With the directories in which it looks last.
    Musl(String),
}

/// What a loader has loaded so far.
struct LinkMap<'l> {
    loader: Loader<'l>,
    library_path: String,
    /// The program gains privileges, so its caller's choices are not trusted.
    is_secure: bool,
    /// The first is the program.
    objects: Vec<Object<'l>>,
    /// Each name that has been asked for or that an object answers to, and that object.
    names: HashMap<String, Option<usize>>,
}

/// Why a name gives no library.
struct Miss<'m> {
    /// Where the loader looked in vain. Empty if it stopped at `unfit`.
    candidates: Vec<PathBuf>,
    /// The first file of that name that could not be opened or loaded.
    unfit: Option<Result<File<'m>, OpenError>>,
}

impl<'t> Trace<'t> {
    pub(super) fn link(&mut self, file: &File<'t>, program: &'t Program) -> Step<()> {
        self.check_hardware(&file.path, program);
        if program.linking == Linking::Unread {
            return Err(self.lose_track(&file.path, UNREAD));
        }
        let Some(loader_path) = &program.loader else { return Ok(()) };
        let loader_file = self.open_interpreter(file, loader_path)?;
        self.start.inodes.push(loader_file.inode);
        let loader_program = self.native_program(&loader_file)?;
        self.check_hardware(&loader_file.path, loader_program);
        let Some(dynamic) = program.dynamic() else { return Ok(()) };
        // The program's $ORIGIN comes from /proc/self/exe, and so lies behind its links.
        let main = Object { path: file.real.clone(), inode: file.inode, dynamic, needed_by: None };
        let Some(mut map) = self.link_map(main, self.gains_privileges(file), &loader_file) else {
            return Err(
                self.lose_track(&loader_file.path, "is not a loader whose search cpb knows")
            );
        };
        let findings_before = self.start.findings.len();
        self.preload(&mut map);
        self.load_needed(&mut map)?;
        if map.is_glibc() {
            self.check_versions(&map);
        }
        if has_error(&self.start.findings[findings_before..]) { Err(Ended) } else { Ok(()) }
    }

    /// Tells which loader `file` is, and starts it with the program and itself loaded.
    fn link_map(&self, main: Object<'t>, is_secure: bool, file: &File<'t>) -> Option<LinkMap<'t>> {
        let dynamic = file.content.program_for(self.subject.arch)?.dynamic()?;
        let names = [&file.path, &file.real].map(|path| path.file_name()?.to_str());
        let loader = match names.into_iter().flatten().find(|name| name.starts_with("ld-musl-")) {
            Some(name) => Loader::Musl(musl::system_path(self.subject.files, &file.path, name)?),
            None => Loader::Glibc(Glibc::new(self.subject, &dynamic.default_paths)?),
        };
        let library_path = self.environment.get("LD_LIBRARY_PATH").unwrap_or_default();
        let library_path = if is_secure { String::new() } else { library_path.to_owned() };
        let (objects, names) = Default::default();
        let mut map = LinkMap { loader, library_path, is_secure, objects, names };
        map.add(main);
        map.add(Object { path: file.path.clone(), inode: file.inode, dynamic, needed_by: Some(0) });
        Some(map)
    }

    /// Whether the kernel sets `AT_SECURE`.
    fn gains_privileges(&self, File { access, content, .. }: &File) -> bool {
        let pod = self.container.security.as_ref();
        let changes_id = access.mode & 0o4000 != 0 && access.uid != self.user.uid
            || access.mode & 0o2010 == 0o2010 && access.gid != self.user.groups[0];
        changes_id && pod.is_none_or(|pod| !pod.forbids_escalation)
            || self.user.uid != 0 && content.elf().is_some_and(|elf| elf.capabilities != 0)
    }

    fn preload(&mut self, map: &mut LinkMap<'t>) {
        let mut list = self.environment.get("LD_PRELOAD").unwrap_or_default().to_owned();
        if map.is_glibc() {
            let file = self.subject.files.config("/etc/ld.so.preload").unwrap_or_default();
            list = format!("{list} {}", String::from_utf8_lossy(file));
        }
        for name in list.split([' ', '\t', '\n', ':']).filter(|name| !name.is_empty()) {
            // Both loaders go on without one that they cannot load.
            self.load_library(map, name, 0);
        }
    }

    fn load_needed(&mut self, map: &mut LinkMap<'t>) -> Step<()> {
        let (mut needer, mut errors) = (0, 0);
        while let Some(dynamic) = map.objects.get(needer).map(|object| object.dynamic) {
            for name in dynamic.needed.iter() {
                if let Some(miss) = self.load_library(map, name, needer) {
                    map.names.insert(name.to_owned(), None);
                    self.report_miss(miss, name, &map.objects[needer].path, map);
                    errors += 1;
                }
                if errors == MAX_ERRORS || self.subject.files.is_exhausted() {
                    return Err(Ended);
                }
            }
            needer += 1;
        }
        Ok(())
    }

    fn load_library(
        &mut self,
        map: &mut LinkMap<'t>,
        name: &str,
        needer: usize,
    ) -> Option<Miss<'t>> {
        if map.names.contains_key(name) || self.subject.files.is_exhausted() {
            return None;
        }
        let candidates = match &map.loader {
            Loader::Musl(_) if musl::is_own_name(name) => return None,
            Loader::Musl(system_path) => musl::candidates(map, system_path, name, needer),
            Loader::Glibc(glibc) => glibc.candidates(map, name, needer),
        };
        let mut unfit = None;
        for candidate in &candidates {
            match self.open(candidate, Permission::Read) {
                Ok(file) if !(map.is_glibc() && glibc::skips(file.content, self.subject.arch)) => {
                    let is_loaded = self.map_file(map, &file, name, needer);
                    let miss = Miss { candidates: Vec::new(), unfit: Some(Ok(file)) };
                    return if is_loaded { None } else { Some(miss) };
                }
                Err(OpenError::Absent) => {}
                other => unfit = unfit.or(Some(other)),
            }
        }
        Some(Miss { candidates, unfit })
    }

    /// Returns whether the loader takes `file` for the library of that name.
    fn map_file(&mut self, map: &mut LinkMap<'t>, file: &File<'t>, name: &str, by: usize) -> bool {
        let Some(program) = file.content.program_for(self.subject.arch) else { return false };
        let loaded = map.objects.iter().position(|object| object.inode == file.inode);
        let is_refused =
            |dynamic: &Dynamic| map.is_glibc() && (program.is_fixed || dynamic.is_executable);
        let index = match &program.linking {
            _ if loaded.is_some() => loaded,
            Linking::Dynamic(dynamic) if !is_refused(dynamic) => {
                self.check_hardware(&file.path, program);
                let (path, inode) = (file.path.clone(), file.inode);
                Some(map.add(Object { path, inode, dynamic, needed_by: Some(by) }))
            }
            Linking::Unread => {
                self.lose_track(&file.path, UNREAD);
                None
            }
            _ => return false,
        };
        map.names.insert(name.to_owned(), index);
        true
    }
}

impl<'l> LinkMap<'l> {
    fn is_glibc(&self) -> bool {
        matches!(self.loader, Loader::Glibc(_))
    }

    fn add(&mut self, object: Object<'l>) -> usize {
        let index = self.objects.len();
        // musl knows a library by the name of its file alone.
        if self.is_glibc()
            && let Some(soname) = &object.dynamic.soname
        {
            self.names.entry(soname.to_string()).or_insert(Some(index));
        }
        self.objects.push(object);
        index
    }

    /// An object, the one that first needed it, and so on up to the program.
    fn lineage(&self, index: usize) -> impl Iterator<Item = &Object<'l>> {
        iter::successors(self.objects.get(index), |object| self.objects.get(object.needed_by?))
    }
}

impl Object<'_> {
    fn origin(&self) -> String {
        self.path.parent().unwrap_or(Path::new("/")).display().to_string()
    }
}

/// Replaces `$NAME` and `${NAME}`. `None` if that makes it longer than any real path list.
fn replace_token(text: &str, name: &str, value: &str) -> Option<String> {
    if text.matches('$').count() * value.len() > MAX_WORD_BYTES {
        return None;
    }
    Some(text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value))
}

#[cfg(test)]
mod tests {
    use crate::audit::tests::{Root, Sample};

    const GLIBC: &str = "/lib/ld.so.1";
    const MUSL: &str = "/lib/ld-musl-x86_64.so.1";

    fn program(loader: &str) -> Sample<'_> {
        Sample { loader: Some(loader), needed: &["liba.so"], ..Sample::new("amd64") }
    }

    fn root(program: Sample) -> Root {
        Root::default()
            .with(GLIBC, Sample::glibc_loader("amd64").bytes())
            .with(MUSL, library("amd64", &[]))
            .with("/app/main", program.bytes())
    }

    fn library(arch: &str, needed: &[&str]) -> Vec<u8> {
        Sample { soname: Some("any"), needed, ..Sample::new(arch) }.bytes()
    }

    /// With an unloadable file in each of `directories`, the message tells which comes first.
    fn first_tried(program: Sample, directories: &[&str]) -> String {
        let mut root = root(program);
        for directory in directories {
            root = root.with(&format!("{directory}/liba.so"), "");
        }
        let message = root.start(&["LD_LIBRARY_PATH=/env"], &["/app/main"]).concat();
        message.replace("/app/main needs liba.so, but ", "").replace("/liba.so is empty", "")
    }

    #[test]
    fn each_loader_has_its_own_order() {
        let rpath = |loader| Sample { rpath: Some("$ORIGIN"), ..program(loader) };
        let both = Sample { runpath: Some("/run"), ..rpath(GLIBC) };
        assert_eq!(first_tried(rpath(GLIBC), &["/app", "/env", "/usr/lib"]), "/app");
        assert_eq!(first_tried(rpath(MUSL), &["/app", "/env", "/usr/lib"]), "/env");
        assert_eq!(first_tried(both, &["/app", "/env", "/run"]), "/env");
        assert_eq!(first_tried(both, &["/app", "/run", "/usr/lib"]), "/run");
        assert_eq!(first_tried(both, &["/app", "/lib", "/usr/lib"]), "/usr/lib");
    }

    #[test]
    fn only_musl_hands_a_runpath_down() {
        let start = |loader| {
            root(Sample { runpath: Some("/opt"), ..program(loader) })
                .with("/opt/liba.so", library("amd64", &["libb.so"]))
                .with("/opt/libb.so", library("amd64", &[]))
                .start(&[], &["/app/main"])
        };
        let missed =
            "/opt/liba.so needs libb.so, and the loader does not look for it at /opt/libb.so";
        assert_eq!(start(GLIBC), [missed]);
        assert_eq!(start(MUSL), [""; 0]);
    }

    #[test]
    fn only_glibc_skips_another_machine_and_only_of_its_byte_order() {
        let start = |loader, arch| {
            root(program(loader))
                .with("/env/liba.so", library(arch, &[]))
                .with("/usr/lib/liba.so", library("amd64", &[]))
                .start(&["LD_LIBRARY_PATH=/env"], &["/app/main"])
        };
        let stopped =
            |arch| format!("/app/main needs liba.so, but /env/liba.so is built for {arch}");
        assert_eq!(start(GLIBC, "arm64"), [""; 0]);
        assert_eq!(start(GLIBC, "s390x"), [stopped("s390x")]);
        assert_eq!(start(MUSL, "arm64"), [stopped("arm64")]);
    }
}
