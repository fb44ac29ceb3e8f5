//! Running a command, and what to expect of it.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// The binary under test.
pub fn binary() -> PathBuf {
    env::var_os("CPB_BIN").map_or_else(|| env!("CARGO_BIN_EXE_cpb").into(), PathBuf::from)
}

pub trait Run {
    fn run(&mut self) -> Outcome;
}

impl Run for Command {
    fn run(&mut self) -> Outcome {
        self.output().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}")).into()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        super::codes::note_those_in(&output.stdout);
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    /// Expects this exit code, and all of `expected` in the last line of standard error.
    #[track_caller]
    pub fn fails(self, code: i32, expected: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for part in ["error: ", ". Fix: "].iter().chain(expected) {
            assert!(
                self.last_line().contains(part),
                "no {part:?} in the last line of: {}",
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn logs(self, expected: &str) -> Self {
        assert!(self.stderr.contains(expected), "no {expected:?} in: {}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, expected: &str) -> Self {
        assert!(self.stdout.contains(expected), "no {expected:?} in: {}", self.stdout);
        self
    }

    pub fn last_line(&self) -> &str {
        self.stderr.lines().last().unwrap_or_default()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
