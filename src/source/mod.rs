//! Where a command's input is: a directory, a tar, or an image on disk or in a registry.

mod name;
mod opened;

use std::path::{Path, PathBuf};

pub use name::Source;
pub use opened::Opened;

use crate::failure::{Exit, Failure};
use crate::oci::{self, Files, Listing, Settings};
use crate::tree::{TarFile, unreadable};
use name::Format;

/// What a source turns out to hold.
pub enum Content {
    /// An absolute path with no link in it.
    Directory(PathBuf),
    Tar(TarFile),
    Images(Listing),
}

impl Source {
    /// The files in which to look for a bundle.
    pub fn open(&self, settings: &Settings) -> Result<Opened, Failure> {
        Opened::new(self.content(settings)?)
    }

    pub fn content(&self, settings: &Settings) -> Result<Content, Failure> {
        let name = self.to_string();
        let real = |path: &Path| path.canonicalize().map_err(|error| unreadable(path, &error));
        Ok(match self {
            Self::Directory(path) => Content::Directory(real(path)?),
            Self::Tar(path) => Content::Tar(TarFile(path.clone())),
            Self::Stored { format, path, tag } => {
                let files = match format {
                    Format::OciLayout => Files::Directory(real(path)?),
                    Format::OciArchive | Format::DockerArchive => Files::of_archive(path)?,
                };
                let list = match format {
                    Format::OciLayout | Format::OciArchive => Listing::of_layout,
                    Format::DockerArchive => Listing::of_docker_archive,
                };
                Content::Images(list(&name, files, tag.as_deref(), settings.report)?)
            }
            Self::Registry { reference, could_be_path } => {
                let listing = Listing::of_registry(&name, reference, settings);
                Content::Images(listing.map_err(|mut failure| {
                    if *could_be_path {
                        failure.fix +=
                            "; if you meant a file or directory, there is none of that name";
                    }
                    failure
                })?)
            }
        })
    }
}

/// An image's archive that is taken for a plain tar would show neither its bundle nor its binaries.
pub fn refuse_image_archive(tar: &TarFile, holds: impl Fn(&Path) -> bool) -> Result<(), Failure> {
    let holds = |name| holds(Path::new(name));
    let format = if holds("/oci-layout") && holds("/index.json") {
        Format::OciArchive
    } else if holds("/manifest.json") && oci::is_docker_archive(&Files::of_archive(&tar.0)?) {
        Format::DockerArchive
    } else {
        return Ok(());
    };
    let path = tar.0.display();
    Err(Failure::new(
        Exit::BadInput,
        format_args!("{path} is an image's archive, not a tar of its files"),
        format_args!("put {}: before its name", format.transport()),
    ))
}
