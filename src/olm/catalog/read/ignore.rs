//! The patterns of an `.indexignore`. `opm` matches them with go-git, which is not quite Git.

use super::glob::Glob;

pub const FILE_NAME: &str = ".indexignore";
/// Go's scanner fails on a line that fills its buffer.
pub const MAX_LINE_BYTES: usize = (64 << 10) - 1;

pub struct Pattern {
    /// One without a slash has one step, which may match at any depth.
    steps: Vec<Step>,
    is_for_directories: bool,
    /// It starts with `!`, and so brings back what an earlier one left out.
    pub is_exception: bool,
}

enum Step {
    Empty,
    AnyDirectories,
    Name(Glob),
}

pub fn parse(text: &str) -> Vec<Pattern> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Pattern::new).collect()
}

impl Pattern {
    fn new(line: &str) -> Self {
        let written = line.strip_prefix('!').unwrap_or(line);
        let path = written.strip_suffix('/').unwrap_or(written);
        let step = |name: &str| match name {
            _ if !path.contains('/') => Step::Name(Glob::new(name)),
            "" => Step::Empty,
            "**" => Step::AnyDirectories,
            _ if name.contains("**") => Step::Name(Glob::new("")),
            _ => Step::Name(Glob::new(name)),
        };
        Self {
            steps: path.split('/').map(step).collect(),
            is_for_directories: path.len() < written.len(),
            is_exception: written.len() < line.len(),
        }
    }

    /// `names` lead from the directory of the `.indexignore` to a file.
    pub fn matches(&self, mut names: &[&str], cost: &mut u64) -> bool {
        let mut may_descend = self.steps.len() == 1;
        let mut has_matched = false;
        *cost += self.steps.len() as u64;
        for step in &self.steps {
            match step {
                Step::Empty => may_descend = false,
                Step::AnyDirectories => may_descend = true,
                Step::Name(glob) => {
                    // The first name that matches is taken, and no later one is tried.
                    let mut tried = names.iter().take(if may_descend { usize::MAX } else { 1 });
                    let Some(found) = tried.position(|name| glob.matches(name, cost)) else {
                        return false;
                    };
                    (names, may_descend, has_matched) = (&names[found + 1..], false, true);
                }
            }
        }
        has_matched && !(self.is_for_directories && names.is_empty())
    }
}
