//! JSON that is safe to print on a terminal and in a CI runner.

use serde::Serialize;

use crate::base::text::{is_terminal_control, without_runner_commands};

/// Indented JSON in which the controls that JSON would leave bare are escaped too.
pub fn pretty(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("every map has text for its keys");
    let mut safe = String::new();
    for character in text.chars().chain(['\n']) {
        if character != '\n' && is_terminal_control(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    without_runner_commands(safe, r"\u005b")
}
