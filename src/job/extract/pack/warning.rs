//! Where the stored form is not what the bundle's author would expect.

use std::path::PathBuf;

use super::{Entry, Form, Packed};
use crate::olm::bundle::ANNOTATIONS;

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{path} is stored under the key {key}: its name is no legal key, or is taken")]
    Renamed { path: PathBuf, key: String },
    #[error("{0} is not UTF-8, so it is stored in binaryData, which OLM reads only with -z")]
    NotUtf8(PathBuf),
    #[error("only the first document of {0} is stored, to fit: OLM never reads the others")]
    FirstDocumentOnly(PathBuf),
    #[error("{0} is not stored: opm leaves out every file of that name")]
    NamedLikeAnnotations(PathBuf),
}

impl Packed<'_> {
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for Entry { file, key, form, is_binary, .. } in &self.entries {
            if file.name() != **key {
                warnings.push(Warning::Renamed { path: file.path.clone(), key: key.clone() });
            }
            if *form == Form::FirstDocument && self.fits() {
                warnings.push(Warning::FirstDocumentOnly(file.path.clone()));
            }
            if *is_binary {
                warnings.push(Warning::NotUtf8(file.path.clone()));
            }
        }
        for file in self.bundle.files.iter().filter(|file| file.name() == ANNOTATIONS) {
            warnings.push(Warning::NamedLikeAnnotations(file.path.clone()));
        }
        warnings
    }
}
