//! Where the stored form is not what the bundle's author would expect.

use std::fmt;
use std::path::PathBuf;

use super::{Entry, Form, Packed};
use crate::olm::bundle::ANNOTATIONS;

pub enum Warning {
    Renamed { path: PathBuf, key: String },
    NotUtf8 { path: PathBuf },
    FirstDocumentOnly { path: PathBuf },
    NamedLikeAnnotations { path: PathBuf },
}

impl Packed<'_> {
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for Entry { file, key, form, is_binary, .. } in &self.entries {
            if file.name() != **key {
                warnings.push(Warning::Renamed { path: file.path.clone(), key: key.clone() });
            }
            if *form == Form::FirstDocument && self.fits() {
                warnings.push(Warning::FirstDocumentOnly { path: file.path.clone() });
            }
            if *is_binary {
                warnings.push(Warning::NotUtf8 { path: file.path.clone() });
            }
        }
        let left_out = self.bundle.files.iter().filter(|file| file.name() == ANNOTATIONS);
        warnings
            .extend(left_out.map(|file| Warning::NamedLikeAnnotations { path: file.path.clone() }));
        warnings
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Renamed { path, key } => write!(
                f,
                "{} is stored under the key {key}: its name is no legal key, or is taken",
                path.display()
            ),
            Self::NotUtf8 { path } => write!(
                f,
                "{} is not UTF-8, so it is stored in binaryData, which OLM reads only with -z",
                path.display()
            ),
            Self::FirstDocumentOnly { path } => write!(
                f,
                "only the first document of {} is stored, to fit: OLM never reads the others",
                path.display()
            ),
            Self::NamedLikeAnnotations { path } => write!(
                f,
                "{} is not stored: opm leaves out every file of that name",
                path.display()
            ),
        }
    }
}
