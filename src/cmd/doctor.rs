//! `doctor`: tells why an install is stuck.

use std::env;
use std::path::PathBuf;

use super::api;
use super::report::{self, Report};
use crate::doctor::{self, Kubectl, Scope, Snapshot};
use crate::failure::Failure;
use crate::kube::{self, Access, Client, Context, Retry};

/// Somebody is waiting at a terminal.
const ATTEMPTS: usize = 3;

const SAVING_A_DUMP: &str = "\
To save a dump for --from, or for a bug report:
  kubectl get jobs,pods,events,nodes,networkpolicies,\
subscriptions.operators.coreos.com,installplans,clusterserviceversions -A -o yaml >dump.yaml";

#[derive(clap::Args)]
#[command(after_help = SAVING_A_DUMP, args_override_self = true)]
pub struct Args {
    /// Only the installs whose Subscription or catalog is in this namespace
    #[arg(short, long, value_parser = api::object_name)]
    namespace: Option<String>,
    /// All namespaces, which is the default; it wins over -n, as in kubectl
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Read a saved dump: a file, a folder, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    from: Vec<PathBuf>,
    /// The kubeconfig to use, instead of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, instead of its current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    #[command(flatten)]
    report: report::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let namespace = args.namespace.as_deref().filter(|_| !args.all_namespaces);
    let snapshot = match args.from.as_slice() {
        [] => read_cluster(&args, namespace)?,
        paths => Snapshot::from_dumps(paths)?,
    };
    let kubectl = Kubectl::new(args.kubeconfig.as_deref(), args.context.as_deref());
    let doctor::Diagnosis { findings, summary, fields } =
        doctor::diagnose(&snapshot, namespace, &kubectl);
    Report { findings, summary, fields }.deliver(&args.report)
}

fn read_cluster(args: &Args, namespace: Option<&str>) -> Result<Snapshot, Failure> {
    let retry = Retry { most_attempts: ATTEMPTS, ..api::retry()? };
    let context = sign_in(args)?;
    let scope = Scope { chosen: namespace, home: context.namespace.as_deref() };
    Snapshot::from_cluster(&Client::new(context.access)?, &retry, scope)
}

/// In kubectl's order: the flag, `KUBECONFIG`, the default file, the pod's service account.
fn sign_in(args: &Args) -> Result<Context, kube::Error> {
    let mut files =
        args.kubeconfig.clone().map_or_else(api::kubeconfig_variable, |file| vec![file]);
    if files.is_empty() {
        let default = env::home_dir().map(|home| home.join(".kube/config"));
        files.extend(default.filter(|file| file.exists() || args.context.is_some()));
    }
    if files.is_empty() {
        return Ok(Context { access: Access::in_cluster()?, namespace: None });
    }
    Context::sign_in(&files, args.context.as_deref())
}
