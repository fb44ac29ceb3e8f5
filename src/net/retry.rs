//! Repeats a request while its errors are transient, within one budget of time.

use std::fmt;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::http::Timeouts;
use crate::base::text::counted;

const MAX_PAUSE: Duration = Duration::from_secs(5);
/// With less time left, no attempt is started.
const MIN_ATTEMPT_TIME: Duration = Duration::from_millis(100);
/// What a request gets however little is left of a [`Wait`]. A healthy server needs much less.
const MIN_REQUEST_TIME: Duration = Duration::from_secs(3);
/// How long requests may go on after the end of a [`Wait`].
const GRACE_PERIOD: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Retry<'r> {
    /// For all attempts and pauses together.
    pub timeout: Duration,
    pub max_attempts: usize,
    /// Each further pause is twice as long.
    pub first_pause: Duration,
    /// Told of each error that will be retried, and of the pause before that.
    pub report: &'r dyn Fn(&dyn std::error::Error, Duration),
    /// The whole command's time limit, which cuts `timeout` short.
    pub wait: Option<Wait>,
}

/// The time that a command has for all its requests. They may overrun it a little, so that even the
/// shortest wait gets one whole look at a healthy server.
#[derive(Clone, Copy)]
pub struct Wait {
    pub start: Instant,
    pub limit: Duration,
}

impl Wait {
    pub fn left(self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed())
    }

    fn time_for_request(self) -> Duration {
        let with_grace =
            self.limit.saturating_add(GRACE_PERIOD).saturating_sub(self.start.elapsed());
        self.left().max(MIN_REQUEST_TIME).min(with_grace)
    }
}

/// What the loop has to know of an error.
pub trait Retryable: std::error::Error {
    /// Whether the same request may well succeed later.
    fn is_transient(&self) -> bool;

    fn is_timeout(&self) -> bool;

    /// The pause that the server asked for.
    fn retry_after(&self) -> Option<Duration>;

    /// Marks this error as the last of a series.
    fn gave_up(self, attempts: Attempts) -> Self;
}

/// What was tried before giving up.
#[derive(Debug, Clone, Copy)]
pub struct Attempts {
    count: usize,
    /// The budget, if that is what ran out.
    within: Option<Duration>,
}

impl Retry<'_> {
    /// One attempt, for what is not worth waiting for.
    pub fn never(timeout: Duration) -> Self {
        Self {
            timeout,
            max_attempts: 1,
            first_pause: Duration::ZERO,
            report: &|_, _| {},
            wait: None,
        }
    }

    pub fn run<T, E: Retryable>(&self, task: impl FnMut(Timeouts) -> Result<T, E>) -> Result<T, E> {
        self.run_until(Instant::now() + self.timeout, task)
    }

    /// For a task that shares the budget with others, such as one page of a list.
    pub fn run_until<T, E: Retryable>(
        &self,
        mut deadline: Instant,
        mut task: impl FnMut(Timeouts) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut budget = self.timeout;
        if let Some(wait) = self.wait {
            budget = budget.min(wait.time_for_request());
            deadline = deadline.min(Instant::now() + budget);
        }
        // A dead connection must not use up the budget, but a slow server has to get its turn.
        let share = self.max_attempts.clamp(1, 4) as u32;
        let mut idle = (self.timeout / share).max(Duration::from_secs(1));
        let mut backoff = self.first_pause;
        let mut count = 0;
        loop {
            count += 1;
            let error = match task(Timeouts { idle, deadline }) {
                Err(error) if error.is_transient() => error,
                result => return result,
            };
            // The last pause is cut short to leave time for one more attempt.
            let left = deadline.saturating_duration_since(Instant::now());
            let pause = backoff.min(left / 2).max(self.first_pause);
            let pause = pause.max(error.retry_after().unwrap_or_default());
            let is_out_of_time = pause + MIN_ATTEMPT_TIME >= left;
            if is_out_of_time || count >= self.max_attempts {
                let within = is_out_of_time.then_some(budget);
                return Err(error.gave_up(Attempts { count, within }));
            }
            if error.is_timeout() {
                idle = (idle * 2).min(self.timeout);
            }
            (self.report)(&error, pause);
            sleep(pause);
            backoff = (backoff * 2).min(MAX_PAUSE);
        }
    }
}

impl fmt::Display for Attempts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gave up after {}", counted(self.count, "attempt"))?;
        if let Some(budget) = self.within {
            write!(f, " within {budget:.0?}")?;
        }
        Ok(())
    }
}
