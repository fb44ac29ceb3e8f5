//! `cpb check` on file-based catalogs. What `opm` refuses is in `catalogs/`.

mod embedded;
mod graph;
mod sources;

use super::{assert_mentions, check_with};

const STRANDING: &str = "1.0.0; 1.1.0 s:1.0.0; 1.2.0 r:1.1.0 s:1.1.0";
const SOUND: &str = "1.0.0; 1.1.0 r:1.0.0; 1.2.0 r:1.1.0";
