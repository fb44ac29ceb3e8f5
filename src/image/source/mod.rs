//! Where a command's input is: a directory, a tar, or an image on disk or in a registry.

mod name;
mod opened;

use std::path::{Path, PathBuf};

pub use name::{Source, is_named_like_an_archive};
pub use opened::Opened;

use crate::base::failure::{Exit, Failure};
use crate::base::tree::unreadable;
use crate::image::layers::{TarFile, open_regular};
use crate::image::oci::{Files, Format, Listing, Settings};
use crate::olm::configmap::StoredBundle;

/// What a source turns out to hold.
pub enum Content {
    /// An absolute path with no link in it.
    Directory(PathBuf),
    Tar(TarFile),
    Images(Listing),
    ConfigMap(StoredBundle),
}

impl Source {
    /// For a name that a cluster or a catalog gives, which must never be taken for a path.
    pub fn open_image(name: &str, settings: &Settings) -> Result<Opened, Failure> {
        let reference = name.parse().map_err(|error| {
            let cause = format!("{} is not an image reference: {error}", name::without_user(name));
            Failure::new(Exit::BadInput, cause, "correct it where it is written")
        })?;
        Self::Registry { reference, could_be_path: false }.open(settings)
    }

    /// The files in which to look for a bundle.
    pub fn open(&self, settings: &Settings) -> Result<Opened, Failure> {
        match self {
            Self::Tar(path) if name::is_named_like_a_document(path) => {
                let opened = self.content(settings).and_then(Opened::new);
                opened.map_err(|failure| not_a_source(path).unwrap_or(failure))
            }
            _ => Opened::new(self.content(settings)?),
        }
    }

    pub fn content(&self, settings: &Settings) -> Result<Content, Failure> {
        let name = self.to_string();
        let real = |path: &Path| path.canonicalize().map_err(|error| unreadable(path, &error));
        let images = |name: &str, format, files, tag| {
            Listing::from_files(name, format, files, tag, settings.report).map(Content::Images)
        };
        Ok(match self {
            Self::Directory(path) => Content::Directory(real(path)?),
            Self::Tar(path) => {
                let tar = TarFile::open(path)?;
                if let Some(files) = Files::if_image_archive(&tar)?
                    && let Some(format) = Format::from_archive(&files)
                {
                    return images(&tar.name.to_string_lossy(), format, files, None);
                }
                Content::Tar(tar)
            }
            Self::ConfigMap { object, .. } => Content::ConfigMap(StoredBundle::new(object)?),
            Self::Stored { format: format @ Format::OciLayout, path, tag } => {
                images(&name, *format, Files::Directory(real(path)?), tag.as_deref())?
            }
            Self::Stored { format, path, tag } => {
                images(&name, *format, Files::from_archive(TarFile::open(path)?)?, tag.as_deref())?
            }
            Self::Registry { reference, could_be_path } => {
                let mut listing = Listing::from_registry(&name, reference, settings);
                if let Err(failure) = &mut listing
                    && *could_be_path
                {
                    failure.fix += "; if you meant a file or directory, there is none of that name";
                }
                Content::Images(listing?)
            }
        })
    }
}

/// For a YAML or JSON file that can be read, which nobody meant as a tar.
fn not_a_source(document: &Path) -> Option<Failure> {
    open_regular(document).ok()?;
    Some(Failure::new(
        Exit::BadInput,
        format_args!("{} is neither a bundle nor a whole stored ConfigMap", document.display()),
        "name a bundle's directory, or save its ConfigMap again with `kubectl get -o yaml`",
    ))
}

/// For an image's archive with so many other files that it was taken for a plain tar. As that, it
/// would show neither its bundle nor its binaries.
pub fn refuse_image_archive(tar: &TarFile, holds: impl Fn(&Path) -> bool) -> Result<(), Failure> {
    if !["/oci-layout", "/manifest.json"].into_iter().any(|name| holds(Path::new(name))) {
        return Ok(());
    }
    let Some(format) = Format::from_archive(&Files::from_archive(tar.clone())?) else {
        return Ok(());
    };
    Err(Failure::new(
        Exit::BadInput,
        format_args!("{} holds an image beside other files", tar.name.display()),
        format_args!("put {}: before its name to read the image", format.transport()),
    ))
}
