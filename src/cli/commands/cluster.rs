//! The flags and variables that lead to a cluster, as kubectl has them.

use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::cli::console;
use crate::net::kube::{Client, Context, RestConfig, Retry, SERVICE_ACCOUNT, is_valid_name};

/// Somebody is waiting at a terminal.
const MAX_ATTEMPTS: usize = 3;
/// Four pods of a Job can each wait this long and still fail with a cause before its deadline.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

#[derive(clap::Args)]
#[group(id = "kubectl")]
#[command(next_help_heading = "Cluster options")]
pub struct Args {
    /// The kubeconfig to use, instead of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, instead of its current one
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

pub struct Connection {
    pub client: Rc<Client>,
    pub retry: Retry<'static>,
    /// The namespace of the kubeconfig's context, or else of the pod that we run in.
    pub namespace: Option<String>,
}

impl Args {
    pub fn connect(&self) -> Result<Connection, Failure> {
        let retry = Retry { max_attempts: MAX_ATTEMPTS, ..retry()? };
        let Context { config, namespace } = match &self.kubeconfigs()[..] {
            [] => Context { config: RestConfig::in_cluster()?, namespace: None },
            files => Context::load(files, self.context.as_deref())?,
        };
        let namespace = namespace.or_else(namespace_of_pod);
        Ok(Connection { client: Client::new(config)?.into(), retry, namespace })
    }

    pub fn uses_account_of_pod(&self) -> bool {
        self.kubeconfigs().is_empty()
    }

    /// In kubectl's order: the flag, `KUBECONFIG`, the default file. With none of them, the pod's
    /// service account is used.
    fn kubeconfigs(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let mut files = kubeconfig_variable();
        let is_named = !files.is_empty();
        if !is_named {
            files.extend(env::home_dir().map(|home| home.join(".kube/config")));
        }
        // Outside a pod, the error about a missing file tells more.
        let must_exist = self.context.is_some() || (is_named && !is_in_pod());
        if !must_exist {
            files.retain(|file| file.exists());
        }
        files
    }
}

/// As client-go decides it.
fn is_in_pod() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    is_set("KUBERNETES_SERVICE_HOST")
        && is_set("KUBERNETES_SERVICE_PORT")
        && Path::new(SERVICE_ACCOUNT).join("token").is_file()
}

fn namespace_of_pod() -> Option<String> {
    if !is_in_pod() {
        return None;
    }
    if let Some(name) = env::var("POD_NAMESPACE").ok().filter(|name| !name.is_empty()) {
        return Some(name);
    }
    let file = Path::new(SERVICE_ACCOUNT).join("namespace");
    let content = read_file(&file, limits::MAX_SETTINGS_BYTES).ok()?;
    let name = String::from_utf8_lossy(&content).trim().to_owned();
    if name.is_empty() { None } else { Some(name) }
}

pub fn object_name(name: &str) -> Result<String, &'static str> {
    let rule = "a name has up to 253 lower-case letters, digits, '-' and '.', \
                and a letter or digit at each end";
    if is_valid_name(name) { Ok(name.to_owned()) } else { Err(rule) }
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

/// Parses a timeout.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().unwrap_or(0.0);
    if seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS {
        return Ok(Duration::from_secs_f64(seconds));
    }
    Err(format!("give a number of seconds above 0 and up to {MAX_TIMEOUT_SECONDS}, such as 60"))
}
