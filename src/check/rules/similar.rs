//! Whether a key is a slip for another. It is stricter than the suggestions for a mistyped command,
//! since manifests are full of unknown keys that do no harm.

use crate::check::findings::Finding;
use crate::olm::field::Field;
use crate::report::codes::check as codes;

/// Letter case and punctuation count for nothing.
pub fn is_slip(typed: &str, meant: &str) -> bool {
    edits(typed, meant).is_some()
}

/// The name that `typed` is most likely a slip for.
pub fn meant<'n>(typed: &str, names: &mut dyn Iterator<Item = &'n str>) -> Option<&'n str> {
    let (_, name) = names.filter_map(|name| Some((edits(typed, name)?, name))).min()?;
    Some(name)
}

pub fn misspelt(value: &Field, meant: &str) -> Finding {
    let place = value.place();
    let message = format!("{} is an unknown key, and is ignored", place.field);
    place.finding(codes::MISSPELT_KEY, message, format_args!("did you mean {meant}?"))
}

fn edits(typed: &str, meant: &str) -> Option<usize> {
    let allowed = match meant.len() {
        ..4 => 0,
        4..9 => 1,
        _ => 2,
    };
    // Punctuation may add as much again.
    if typed.len().abs_diff(meant.len()) > 2 * allowed {
        return None;
    }
    // An edit brings at most one new letter, which tells most keys apart with no allocation.
    if (alphabet(typed) & !alphabet(meant)).count_ones() as usize > allowed {
        return None;
    }
    let edits = strsim::osa_distance(&simplified(typed), &simplified(meant));
    (edits <= allowed).then_some(edits)
}

/// A bit for each letter that it has.
fn alphabet(key: &str) -> u32 {
    let letters = key.bytes().filter(u8::is_ascii_alphabetic);
    letters.fold(0, |bits, letter| bits | 1 << (letter.to_ascii_lowercase() - b'a'))
}

fn simplified(key: &str) -> String {
    key.to_ascii_lowercase().replace(['-', '_', '.', '/', ' '], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_name_allows_more_edits() {
        for (typed, meant) in [("naem", "name"), ("olm/Skip-Range", "olm.skipRange")] {
            assert!(is_slip(typed, meant), "{typed}");
        }
        for (typed, meant) in [("uri", "url"), ("value", "values_of"), ("service", "device")] {
            assert!(!is_slip(typed, meant), "{typed}");
        }
    }
}
