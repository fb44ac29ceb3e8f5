//! What the kernel and a dynamic loader read of an ELF file.

mod access;
mod dynamic;
mod program;
mod reader;
mod x86_level;

pub use access::{ReadAt, Scratch};
pub use dynamic::{Dynamic, Linking, Names};
pub use program::Program;
pub use reader::LoadError;
