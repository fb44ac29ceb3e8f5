//! Runs a program that hands out credentials. Only the commands for people do, never the Job.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};

use crate::base::file_error::describe;
use crate::base::limits::MAX_CREDENTIAL_BYTES;

/// Worded to follow the program's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot be run: {}", describe(.0))]
    CannotRun(#[from] io::Error),
    #[error("printed more than the limit of {MAX_CREDENTIAL_BYTES} bytes")]
    TooMuchOutput,
}

/// It inherits standard error, where it prompts and reports errors. It may be waiting
/// for a person, so it has no timeout. `input` has to fit into a pipe.
pub fn run(command: &mut Command, input: Option<&str>) -> Result<(ExitStatus, Vec<u8>), Error> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // It may answer without reading.
        let _ = stdin.write_all(input.as_bytes());
    }
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        stdout.take(MAX_CREDENTIAL_BYTES + 1).read_to_end(&mut output)?;
    }
    if output.len() as u64 > MAX_CREDENTIAL_BYTES {
        let _ = child.kill().and_then(|()| child.wait());
        return Err(Error::TooMuchOutput);
    }
    Ok((child.wait()?, output))
}
