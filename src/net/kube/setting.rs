//! The values of a kubeconfig.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use super::Error;
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;

/// The settings of one cluster, user or context.
pub struct Section<'f> {
    pub file: &'f Path,
    pub title: String,
    pub fields: &'f Json,
}

impl Section<'_> {
    /// No message quotes a value: it may be a secret.
    pub fn text(&self, field: &str) -> Result<Option<String>, Error> {
        match &self.fields[field] {
            Json::Array(_) | Json::Object(_) => {
                Err(self.invalid(&format!("has a {field} that is not text")))
            }
            value => Ok(as_text(value)),
        }
    }

    pub fn required(&self, field: &str) -> Result<String, Error> {
        self.text(field)?.ok_or_else(|| self.invalid(&format!("has no {field}")))
    }

    /// The content of the file that `field` names, relative to the kubeconfig.
    pub fn file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(name) = self.text(field)? else {
            return Ok(None);
        };
        let path = self.file.parent().unwrap_or(self.file).join(name);
        Ok(Some(read_file(&path, limits::SETTINGS_BYTES).on(Action::Read, &path)?))
    }

    pub fn data_or_file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(data) = self.text(&format!("{field}-data"))? else {
            return self.file(field);
        };
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        decoded
            .map(Some)
            .map_err(|_| self.invalid(&format!("has a {field}-data that is not base64")))
    }

    pub fn invalid(&self, problem: &str) -> Error {
        invalid(self.file, format!("{} {problem}", self.title))
    }
}

pub fn invalid(file: &Path, problem: impl ToString) -> Error {
    Error::Kubeconfig { file: file.to_owned(), problem: problem.to_string() }
}

/// `None` for what is unset or empty. YAML makes a number or a boolean of unquoted text.
pub fn as_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
