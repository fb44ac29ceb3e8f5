//! Waiting for what other programs do in their own time.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for an emulated node on a busy machine. Only a test that fails waits so long.
const TIMEOUT: Duration = Duration::from_secs(600);

pub const EACH_SECOND: Duration = Duration::from_secs(1);

/// Asks again until `probe` succeeds. Its last error says what was there instead.
#[track_caller]
pub fn eventually<T>(pause: Duration, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Ok(found) => return found,
            Err(error) => {
                assert!(start.elapsed() < TIMEOUT, "timed out; the last attempt gave: {error}")
            }
        }
        sleep(pause);
    }
}
