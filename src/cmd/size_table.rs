//! The table that `extract --dry-run` prints.

use crate::pack::Packed;
use crate::text::{counted, grouped};

pub fn render(packed: &Packed) -> String {
    let mut table = format!("{:>11} {:>11}  KEY\n", "RAW", "STORED");
    let mut row = |raw: u64, stored: u64, label: &str| {
        table += &format!("{:>11} {:>11}  {label}\n", grouped(raw), grouped(stored));
    };
    for entry in packed.largest_first() {
        row(entry.file.bytes, entry.value.stored_bytes(), &entry.key);
    }
    let (stored, limit) = (packed.stored_bytes(), packed.options.limit);
    row(packed.raw_bytes(), stored, &format!("total of {}", counted(packed.entries.len(), "key")));

    let verdict = match limit.checked_sub(stored) {
        Some(headroom) => {
            let percent = 100.0 * headroom as f64 / limit.max(1) as f64;
            format!("headroom {} bytes ({:.0}%)", grouped(headroom), percent.floor())
        }
        None => format!("no headroom: {} bytes over", grouped(stored - limit)),
    };
    format!("{table}\nLimit {} bytes, {verdict}\n", grouped(limit))
}
