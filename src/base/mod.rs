//! What any program of this kind needs. Nothing here knows of OLM.

pub mod clock;
pub mod credentials;
pub mod elf;
pub mod failure;
pub mod file_error;
pub mod files;
pub mod host;
pub mod limits;
pub mod sys;
pub mod text;
pub mod tree;
pub mod yaml;
