//! The forms in which an image is kept on disk, and how to tell them from a plain tar.

use super::{Files, docker_archive, layout};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    OciLayout,
    OciArchive,
    DockerArchive,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::OciLayout, Self::OciArchive, Self::DockerArchive];

    pub fn transport(self) -> &'static str {
        match self {
            Self::OciLayout => "oci",
            Self::OciArchive => "oci-archive",
            Self::DockerArchive => "docker-archive",
        }
    }

    /// `None` for a plain tar. Since Docker 25 an archive is both, and only its OCI index has all
    /// platforms.
    pub fn of_archive(files: &Files) -> Option<Self> {
        if layout::is_layout(files) {
            Some(Self::OciArchive)
        } else if docker_archive::count(files) > 0 {
            Some(Self::DockerArchive)
        } else {
            files.has("oci-layout").then_some(Self::OciArchive)
        }
    }
}
