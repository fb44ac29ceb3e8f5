//! The settings that the commands which talk to a cluster share.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::failure::{Exit, Failure};
use crate::cli::console;
use crate::net::kube::{self, Retry};

/// Four pods of a Job can each wait this long and still fail with a cause before its deadline.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_TIMEOUT_SECONDS: f64 = 86_400.0;

pub fn object_name(name: &str) -> Result<String, &'static str> {
    let rule = "a name has up to 253 lower-case letters, digits, '-' and '.', and a letter or digit at each end";
    kube::is_valid_name(name).then(|| name.to_owned()).ok_or(rule)
}

/// The files that `KUBECONFIG` lists.
pub fn kubeconfig_variable() -> Vec<PathBuf> {
    let list = env::var_os("KUBECONFIG").unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

pub fn retry() -> Result<Retry<'static>, Failure> {
    Ok(Retry {
        timeout: timeout()?,
        max_attempts: usize::MAX,
        first_pause: Duration::from_millis(100),
        report: &|error, pause| console::warn(format_args!("{error}; trying again in {pause:.1?}")),
        wait: None,
    })
}

fn timeout() -> Result<Duration, Failure> {
    let Some(value) = env::var_os("CPB_API_TIMEOUT").filter(|value| !value.is_empty()) else {
        return Ok(DEFAULT_TIMEOUT);
    };
    seconds(&value.to_string_lossy())
        .map_err(|fix| Failure::new(Exit::Usage, format_args!("CPB_API_TIMEOUT is {value:?}"), fix))
}

/// A timeout as it is typed.
pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= LONGEST_TIMEOUT_SECONDS => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(format!(
            "give a number of seconds above 0 and up to {LONGEST_TIMEOUT_SECONDS}, such as 60"
        )),
    }
}
