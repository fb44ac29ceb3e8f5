//! Whole reports, kept in `tests/snapshots`. `INSTA_UPDATE=always` regenerates them.

use super::Outcome;

/// Compares the text and the JSON of one report with the snapshot of that name.
#[track_caller]
pub fn assert_report(name: &str, run_with_flags: impl Fn(&str) -> Outcome) {
    let (text, json) = (run_with_flags(""), run_with_flags("-o json"));
    assert_eq!(text.code, json.code);
    assert_snapshot(name, &format!("{}\n--- JSON\n{}", transcript(&text), json.stdout));
}

pub fn transcript(outcome: &Outcome) -> String {
    let code = outcome.code.expect("no signal ended it");
    format!("{}--- exit {code}\n{}", outcome.stdout, outcome.stderr)
}

#[track_caller]
pub fn assert_snapshot(name: &str, printed: &str) {
    let printed = Vec::from_iter(printed.lines().map(without_age)).join("\n");
    insta::with_settings!({
        snapshot_path => "../../snapshots",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, printed) });
}

/// A Job's age is counted from the moment of the run.
fn without_age(line: &str) -> String {
    if let Some((key, _)) = line.split_once("\"ageSeconds\": ") {
        return format!("{key}\"ageSeconds\": AGE,");
    }
    let mut endings = [" seconds ago", " minutes ago", " hours ago", " days ago"].into_iter();
    if let Some((start, end)) = endings.find_map(|ending| line.split_once(ending))
        && let Some((start, _)) = start.rsplit_once(' ')
    {
        return format!("{start} AGE ago{end}");
    }
    line.to_owned()
}
