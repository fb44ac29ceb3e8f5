//! Python packages that are the same on every CPU, and carry helpers for some.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::audit::content::Content;
use crate::audit::inventory::Inventory;
use crate::image::layers::NodeKind;

/// For each installed package's directory, whether its wheel was tagged for any platform.
pub struct Wheels(HashMap<PathBuf, bool>);

impl Wheels {
    pub fn of(files: &Inventory) -> Self {
        let mut wheels = HashMap::new();
        let _ = files.walk(Path::new("/"), |path, node| {
            if let NodeKind::File { facts, .. } = &node.kind
                && let Content::Settings(text) = &*facts.content
                && let Some(package) = package_of(path)
            {
                let is_for_any =
                    |line: &str| line.starts_with("Tag:") && line.trim_end().ends_with("-any");
                wheels.insert(package, String::from_utf8_lossy(text).lines().any(is_for_any));
            }
        });
        Self(wheels)
    }

    /// Whether it is a file of a pure package that Python would not import.
    pub fn is_helper(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_extension = name.contains(".cpython-") || name.contains(".abi3.");
        // Debuggers vendor this one, and conda and Debian install them without a wheel.
        let attaches = file.parent().is_some_and(|it| it.ends_with("pydevd_attach_to_process"));
        let is_pure = file.ancestors().find_map(|directory| self.0.get(directory)) == Some(&true);
        attaches || is_pure && !is_extension
    }
}

/// `SITE/name` for `SITE/Name-1.0.dist-info/WHEEL`.
fn package_of(wheel: &Path) -> Option<PathBuf> {
    let record = wheel.parent().filter(|_| wheel.ends_with("WHEEL"))?;
    let (name, _) = record.file_name()?.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
    Some(record.with_file_name(name.to_lowercase()))
}
