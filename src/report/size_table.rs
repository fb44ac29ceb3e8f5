//! The table of sizes that `extract --dry-run` and `fit` print.

use std::fmt::Display;

use crate::base::text::{counted, printable};
use crate::job::extract::pack::{Form, Packed, stock::Estimate};

struct Row {
    raw: u64,
    /// What it would take had nothing been done to fit it.
    unfitted: u64,
    stored: u64,
    label: String,
}

pub fn for_packed(packed: &Packed) -> String {
    let rows = packed.entries.iter().map(|entry| {
        let remark = match entry.form {
            Form::Ordinary | Form::Recompressed => "",
            Form::Reencoded => " (re-encoded)",
            Form::FirstDocument => " (re-encoded, first document only)",
        };
        let (raw, stored) = (entry.file.bytes, entry.stored_bytes);
        Row { raw, unfitted: entry.unfitted_bytes, stored, label: format!("{}{remark}", entry.key) }
    });
    render(rows.collect(), packed.options.limit)
}

pub fn for_estimate(estimate: &Estimate, limit: u64) -> String {
    let rows = estimate.entries.iter().map(|entry| {
        let remark = if entry.is_reencoded { " (re-encoded)" } else { "" };
        let label = format!("{}{remark}", entry.file.name().display());
        let (raw, stored) = (entry.file.bytes, entry.stored_bytes);
        Row { raw, unfitted: entry.unfitted_bytes, stored, label }
    });
    render(rows.collect(), limit)
}

/// The largest first. The sizes before fitting get a column only where fitting changed one.
fn render(mut rows: Vec<Row>, limit: u64) -> String {
    rows.sort_by_key(|row| std::cmp::Reverse(row.stored));
    let sum = |column: fn(&Row) -> u64| rows.iter().map(column).sum();
    let total = Row {
        raw: sum(|row| row.raw),
        unfitted: sum(|row| row.unfitted),
        stored: sum(|row| row.stored),
        label: format!("total of {}", counted(rows.len(), "key")),
    };
    let line = |[raw, unfitted, stored]: [&dyn Display; 3], label: &str| {
        let unfitted =
            if total.unfitted == total.stored { String::new() } else { format!(" {unfitted:>11}") };
        format!("{raw:>11}{unfitted} {stored:>11}  {}\n", printable(label))
    };
    let mut table = line([&"RAW", &"BEFORE", &"STORED"], "KEY");
    for row in rows.iter().chain([&total]) {
        table += &line([&row.raw, &row.unfitted, &row.stored], &row.label);
    }
    format!("{table}\nLimit {limit} bytes, {}\n", headroom(total.stored, limit))
}

pub fn headroom(stored: u64, limit: u64) -> String {
    match limit.checked_sub(stored) {
        Some(headroom) => {
            let percent = u128::from(headroom) * 100 / u128::from(limit.max(1));
            format!("headroom {headroom} bytes ({percent}%)")
        }
        None => format!("no headroom: {} bytes over", stored - limit),
    }
}
