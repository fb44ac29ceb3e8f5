//! What people run. Each command returns values, and prints nothing.

pub mod audit;
pub mod check;
pub mod codes;
pub mod doctor;
pub mod fit;
mod left_out;
pub mod report;
