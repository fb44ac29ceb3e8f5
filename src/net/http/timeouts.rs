//! How long a client may wait.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For a connection, and for each wait on it.
    pub silence: Duration,
    /// For the whole exchange, the response's body included.
    pub deadline: Instant,
}

/// The timeouts in force, which a client shares with all its connections: it waits on one at a
/// time. `ureq` fixes its own when a request starts, and a long download has to move its deadline.
#[derive(Clone, Default)]
pub struct Timer(Arc<Mutex<Option<Timeouts>>>);

impl Timer {
    pub fn set(&self, timeouts: Timeouts) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(timeouts);
    }

    /// When a wait that starts now has to end.
    pub fn end_of_wait(&self) -> Instant {
        let now = Instant::now();
        let timeouts = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        timeouts.map_or(now, |Timeouts { silence, deadline }| deadline.min(now + silence))
    }
}
