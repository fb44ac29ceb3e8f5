//! Repeats a task while its errors are transient, within one budget of time.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Error;
use crate::http::{self, Patience};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Retry<'r> {
    pub timeout: Duration,
    pub most_attempts: usize,
    /// Told of each error that will be retried, and of the pause before that.
    pub report: &'r dyn Fn(&Error, Duration),
}

impl Retry<'_> {
    /// One attempt, for what is not worth waiting for.
    pub fn never(timeout: Duration) -> Self {
        Self { timeout, most_attempts: 1, report: &|_, _| {} }
    }

    pub fn run<T>(&self, mut task: impl FnMut(Patience) -> Result<T, Error>) -> Result<T, Error> {
        let deadline = Instant::now() + self.timeout;
        // A dead connection must not use up the budget, but a slow server has to get its turn.
        let share = self.most_attempts.clamp(1, 4) as u32;
        let mut silence = (self.timeout / share).max(Duration::from_secs(1));
        let mut backoff = FIRST_PAUSE;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match task(Patience { silence, deadline: Some(deadline) }) {
                Err(error) if error.is_transient() => error,
                result => return result,
            };
            // The last pause is cut short to leave time for one more attempt.
            let left = deadline.saturating_duration_since(Instant::now());
            let mut pause = backoff.min(left / 2).max(FIRST_PAUSE);
            match error {
                Error::Refused { retry_after: Some(asked), .. } => pause = pause.max(asked),
                Error::Transport { error: http::Error::Timeout, .. } => silence *= 2,
                _ => {}
            }
            if pause + FIRST_PAUSE >= left || attempts >= self.most_attempts {
                return Err(Error::GaveUp {
                    last: Box::new(error),
                    attempts,
                    timeout: self.timeout,
                });
            }
            (self.report)(&error, pause);
            sleep(pause);
            backoff = (backoff * 2).min(LONGEST_PAUSE);
        }
    }
}
