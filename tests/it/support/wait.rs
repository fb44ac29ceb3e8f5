//! Waiting for what other programs do in their own time.

use std::env;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for an emulated node on a busy machine. Only a test that fails waits so long.
const TIMEOUT: Duration = Duration::from_secs(600);

pub const EACH_SECOND: Duration = Duration::from_secs(1);

/// Asks again until `probe` succeeds. Its last error says what was there instead.
/// `CPB_PATIENCE` gives up after so many seconds, for whoever writes a test.
#[track_caller]
pub fn eventually<T>(pause: Duration, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let patience = env::var("CPB_PATIENCE").ok();
    let timeout = patience.map_or(TIMEOUT, |seconds| Duration::from_secs(seconds.parse().unwrap()));
    let start = Instant::now();
    loop {
        match probe() {
            Ok(found) => return found,
            Err(error) => {
                assert!(start.elapsed() < timeout, "timed out; the last attempt gave: {error}")
            }
        }
        sleep(pause);
    }
}
