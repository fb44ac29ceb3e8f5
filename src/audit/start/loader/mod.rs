//! Loads a program's libraries, breadth first as both glibc's and musl's loaders do.

mod cache;
mod faults;
mod glibc;
mod musl;
mod setting;

use std::collections::HashMap;
use std::iter;
use std::path::{Path, PathBuf};

use super::open::{Closed, File};
use super::user::Right;
use super::{Ended, Step, Trace, WORD_BYTES};
use crate::audit::content::{Content, Elf};
use crate::base::elf::load::{Dynamic, Linking, Program};
use crate::report::codes::Severity;
use glibc::Glibc;
use musl::Musl;

/// More have one cause, and the first tell it.
const MOST_FAULTS: usize = 10;

/// The program, its loader or one of its libraries.
struct Object<'o> {
    path: PathBuf,
    inode: u32,
    dynamic: &'o Dynamic,
    needed_by: Option<usize>,
}

enum Loader<'l> {
    Glibc(Glibc<'l>),
    Musl(Musl),
}

struct Loaded<'l> {
    objects: Vec<Object<'l>>,
    /// Each name that has been asked for or that an object answers to, and that object.
    names: HashMap<String, Option<usize>>,
}

/// Why a name gives no library.
enum Miss<'m> {
    /// With the first file of that name that was passed over.
    NotFound {
        candidates: Vec<PathBuf>,
        unfit: Option<Result<File<'m>, Closed>>,
    },
    Unloadable(File<'m>),
}

impl<'t> Trace<'t> {
    pub(super) fn link(&mut self, file: &File<'t>, program: &'t Program) -> Step<()> {
        self.check_hardware(&file.path, program);
        if program.linking == Linking::Unread {
            return Err(self.unread(&file.path));
        }
        let Some(loader_path) = &program.loader else { return Ok(()) };
        let loader_file = self.open_interpreter(file, loader_path)?;
        self.start.programs.push(loader_file.inode);
        let loader_program = self.native_program(&loader_file)?;
        self.check_hardware(&loader_file.path, loader_program);
        let Some(dynamic) = program.dynamic() else { return Ok(()) };
        let Some((loader, own)) = self.loader(file, &loader_file).zip(loader_program.dynamic())
        else {
            return Err(self.lose_track(&loader_file.path, "is no loader whose search cpb knows"));
        };

        let mut loaded = Loaded { objects: Vec::new(), names: HashMap::new() };
        // The program's $ORIGIN comes from /proc/self/exe, and so lies behind its links.
        loaded.add(
            Object { path: file.real.clone(), inode: file.inode, dynamic, needed_by: None },
            &loader,
        );
        let (path, inode) = (loader_file.path, loader_file.inode);
        loaded.add(Object { path, inode, dynamic: own, needed_by: Some(0) }, &loader);
        let findings_before = self.start.findings.len();
        for name in self.preloaded(&loader) {
            // Both loaders go on without one that they cannot load.
            let _ = self.load_library(&loader, &mut loaded, &name, 0);
        }
        self.load_all(&loader, &mut loaded)?;
        if matches!(loader, Loader::Glibc(_)) {
            self.check_versions(&loaded);
        }
        let mut found = self.start.findings[findings_before..].iter();
        if found.any(|finding| finding.severity == Severity::Error) { Err(Ended) } else { Ok(()) }
    }

    fn load_all(&mut self, loader: &Loader, loaded: &mut Loaded<'t>) -> Step<()> {
        let (mut needer, mut faults) = (0, 0);
        while let Some(dynamic) = loaded.objects.get(needer).map(|object| object.dynamic) {
            for name in dynamic.needed.iter() {
                if let Err(miss) = self.load_library(loader, loaded, name, needer) {
                    loaded.names.insert(name.to_owned(), None);
                    self.report_miss(*miss, name, &loaded.objects[needer].path, loader);
                    faults += 1;
                }
                if faults == MOST_FAULTS || self.subject.files.is_exhausted() {
                    return Err(Ended);
                }
            }
            needer += 1;
        }
        Ok(())
    }

    fn load_library(
        &mut self,
        loader: &Loader,
        loaded: &mut Loaded<'t>,
        name: &str,
        needer: usize,
    ) -> Result<(), Box<Miss<'t>>> {
        let (objects, is_glibc) = (&loaded.objects, matches!(loader, Loader::Glibc(_)));
        let candidates = match loader {
            _ if loaded.names.contains_key(name) || self.subject.files.is_exhausted() => {
                return Ok(());
            }
            Loader::Musl(_) if Musl::is_own_name(name) => return Ok(()),
            Loader::Musl(musl) => musl.candidates(name, objects, &objects[needer]),
            Loader::Glibc(glibc) => glibc.candidates(name, objects, &objects[needer]),
        };
        let file = self.first_fit(candidates, is_glibc)?;
        let program = match file.content {
            Content::Elf(Elf { header, program: Ok(program), .. })
                if header.arch == self.subject.arch =>
            {
                program
            }
            _ => return Err(Miss::Unloadable(file).into()),
        };
        let twin = objects.iter().position(|object| object.inode == file.inode);
        let index = match &program.linking {
            _ if twin.is_some() => twin,
            Linking::Dynamic(dynamic)
                if !(is_glibc && (program.is_fixed || dynamic.is_executable)) =>
            {
                self.check_hardware(&file.path, program);
                let (path, inode) = (file.path, file.inode);
                Some(loaded.add(Object { path, inode, dynamic, needed_by: Some(needer) }, loader))
            }
            Linking::Unread => {
                self.unread(&file.path);
                None
            }
            _ => return Err(Miss::Unloadable(file).into()),
        };
        loaded.names.insert(name.to_owned(), index);
        Ok(())
    }

    /// glibc's `open_verify` passes over a file of another class or machine. musl takes any.
    fn first_fit(
        &self,
        candidates: Vec<PathBuf>,
        is_glibc: bool,
    ) -> Result<File<'t>, Box<Miss<'t>>> {
        let native = self.subject.arch;
        let is_passed_over = |file: &File| {
            let arch = file.content.elf().map(|elf| elf.header.arch).filter(|&it| it != native);
            is_glibc
                && arch.is_some_and(|it| !it.has_class_of(native) || it.has_byte_order_of(native))
        };
        let mut unfit = None;
        for candidate in &candidates {
            match self.open(candidate, Right::Read) {
                Ok(file) if !is_passed_over(&file) => return Ok(file),
                Err(Closed::Absent) => {}
                other => drop(unfit.get_or_insert(other)),
            }
        }
        Err(Miss::NotFound { candidates, unfit }.into())
    }
}

impl<'l> Loaded<'l> {
    fn add(&mut self, object: Object<'l>, loader: &Loader) -> usize {
        let index = self.objects.len();
        // musl knows a library by the name of its file alone.
        let soname =
            object.dynamic.soname.as_deref().filter(|_| matches!(loader, Loader::Glibc(_)));
        if let Some(soname) = soname {
            self.names.entry(soname.to_owned()).or_insert(Some(index));
        }
        self.objects.push(object);
        index
    }
}

impl Object<'_> {
    fn origin(&self) -> String {
        self.path.parent().unwrap_or(Path::new("/")).to_string_lossy().into_owned()
    }
}

/// An object, the one that first needed it, and so on up to the program.
fn lineage<'a, 'o>(
    objects: &'a [Object<'o>],
    from: &'a Object<'o>,
) -> impl Iterator<Item = &'a Object<'o>> {
    iter::successors(Some(from), |object| objects.get(object.needed_by?))
}

/// Replaces `$NAME` and `${NAME}`. `None` if that makes it longer than any real path list.
fn with_tokens(text: &str, tokens: &[(&str, &str)]) -> Option<String> {
    tokens.iter().try_fold(text.to_owned(), |text, (name, value)| {
        (text.matches('$').count() * value.len() <= WORD_BYTES).then(|| {
            text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
        })
    })
}
