//! The rules, by how much each has to see: one object, one file, one bundle, two, a package, or a
//! catalog.

pub mod bundle;
pub mod cache;
pub mod catalog;
mod file;
mod object;
pub mod package;
pub mod properties;
mod served;
mod similar;
#[cfg(test)]
mod tests;
pub mod upgrade;
