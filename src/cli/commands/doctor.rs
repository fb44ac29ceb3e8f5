//! `doctor`: tells why an install is stuck.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use super::cluster::{self, Connection};
use super::{api, dump_file, output, report};
use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use crate::cluster::{Choice, Home, Recording, Snapshot};
use crate::doctor::{self, Kubectl, Report, State};
use crate::net::retry::{Retry, Wait};
use crate::report::codes::Severity;
use crate::report::codes::doctor::NOT_SEEN;

const SAVING_A_DUMP: &str = "\
Where cpb cannot reach the cluster, this saves a dump for --from. It holds the environment variables
of every pod, so share only what `cpb doctor --from dump.yaml --save FILE` makes of it:
  kubectl get subscriptions.operators.coreos.com,installplans,clusterserviceversions,\
operatorgroups,catalogsources,deployments,jobs,pods,events,nodes,networkpolicies -A -o yaml >dump.yaml";

const PAUSE: Duration = Duration::from_secs(2);
/// A cause is certain once it has stood this long: objects that are applied together arrive one by
/// one, and OLM's conditions lag behind a fix.
const SETTLING: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(after_help = SAVING_A_DUMP, args_override_self = true)]
pub struct Args {
    /// Only the installs whose Subscription or catalog is in this namespace
    #[arg(short, long, value_parser = api::object_name)]
    namespace: Option<String>,
    /// All namespaces, which is the default unless a pod's account may read only its own; it wins
    /// over -n, as in kubectl
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only the Subscription of this name; may be repeated
    #[arg(long, value_name = "NAME", value_parser = api::object_name)]
    subscription: Vec<String>,
    /// Wait this long, such as 5m, until all that is chosen is installed or a cause is certain
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "from")]
    wait: Option<Duration>,
    /// Read a saved dump: a file, a folder, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    from: Vec<PathBuf>,
    /// Write what the findings rest on, with credentials masked, for --from. With -, the dump goes
    /// to standard output, and the report to standard error
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    cluster: cluster::Args,
}

fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text)
        .map_err(|_| "expected a duration with its unit, such as 90s or 5m".to_owned())
}

pub fn run(args: Args) -> Result<(), Failure> {
    let snapshot = match (args.from.as_slice(), args.wait) {
        ([], Some(limit)) => return args.wait(limit),
        ([], None) => args.read(&args.cluster.connect()?, None)?,
        (paths, _) => doctor::read_dumps(args.empty_snapshot(), paths)?,
    };
    args.save(&snapshot)?;
    args.report.deliver(args.diagnose(&snapshot))
}

impl Args {
    fn empty_snapshot(&self) -> Snapshot {
        let namespace = self.namespace.clone().filter(|_| !self.all_namespaces);
        let choice = Choice { namespace, subscriptions: self.subscription.clone() };
        Snapshot::new(choice, self.save.as_ref().map(|_| Recording::default()))
    }

    fn read(&self, connection: &Connection, wait: Option<Wait>) -> Result<Snapshot, Failure> {
        let home = Home {
            namespace: connection.namespace.as_deref().unwrap_or("default"),
            is_enough: !self.all_namespaces && self.cluster.uses_account_of_pod(),
        };
        let retry = Retry { wait, ..connection.retry };
        let snapshot =
            doctor::read_cluster(self.empty_snapshot(), &connection.client, &retry, home);
        snapshot.map_err(|failure| match wait {
            Some(wait) if failure.exit == Exit::Api && wait.left().is_zero() => {
                let limit = humantime::format_duration(wait.limit);
                Failure { cause: format!("--wait {limit} is up: {}", failure.cause), ..failure }
            }
            _ => failure,
        })
    }

    fn diagnose(&self, snapshot: &Snapshot) -> Report {
        let kubectl =
            Kubectl::new(self.cluster.kubeconfig.as_deref(), self.cluster.context.as_deref());
        doctor::diagnose(snapshot, &kubectl)
    }

    fn save(&self, snapshot: &Snapshot) -> Result<(), Failure> {
        match &self.save {
            Some(path) => dump_file::write(path, &doctor::saved_dump(snapshot)),
            None => Ok(()),
        }
    }

    fn wait(&self, limit: Duration) -> Result<(), Failure> {
        let wait = Wait { start: Instant::now(), limit };
        let mut connection = self.cluster.connect()?;
        let mut snapshot = self.read(&connection, Some(wait))?;
        let mut suspect: Option<(String, Instant)> = None;
        loop {
            let mut report = self.diagnose(&snapshot);
            let awaited = awaited(&report);
            if awaited.is_none() {
                // What holds up nothing that was waited for fails no pipeline, unless it is denied.
                report
                    .findings
                    .iter_mut()
                    .for_each(|it| it.severity = it.severity.max(Severity::Warning));
            }
            self.report.grade(&mut report.findings);
            let cause = self.certain_cause(&report);
            suspect = suspect
                .filter(|it| Some(&it.0) == cause)
                .or(cause.map(|it| (it.clone(), Instant::now())));
            let is_certain = suspect.as_ref().is_some_and(|it| it.1.elapsed() >= SETTLING);
            let left = wait.left();
            let Some(awaited) = awaited.as_ref().filter(|_| !is_certain && !left.is_zero()) else {
                output::status("");
                self.save(&snapshot)?;
                self.report.deliver(report)?;
                return awaited.map_or(Ok(()), |awaited| Err(time_is_up(limit, &awaited)));
            };
            output::status(&format!("{} s: waiting for {awaited}", wait.start.elapsed().as_secs()));
            thread::sleep(PAUSE.min(left));
            // An API server may restart, and a token expire, while an operator is installed.
            snapshot = match self.read(&connection, Some(wait)) {
                Ok(next) => next,
                Err(failure) if failure.exit != Exit::Api || wait.left().is_zero() => {
                    output::status("");
                    return Err(failure);
                }
                Err(_) => {
                    (connection, suspect) = (self.cluster.connect()?, None);
                    snapshot
                }
            };
        }
    }

    /// The message of the first finding that fails, holds up an install and will not pass by itself.
    fn certain_cause<'r>(&self, report: &'r Report) -> Option<&'r String> {
        let is_in_the_way = |code| {
            report.summary.installs().all(|it| it.state == State::Installed)
                || report.summary.installs().any(|it| it.code == Some(code))
        };
        let mut lasting = report
            .findings
            .iter()
            .filter(|it| !it.facts.may_pass && self.report.fails(it.severity));
        lasting.find(|it| is_in_the_way(it.code)).map(|it| &it.message)
    }
}

fn time_is_up(limit: Duration, awaited: &str) -> Failure {
    let cause = format!("after {}, still waiting for {awaited}", humantime::format_duration(limit));
    Failure::new(Exit::Other, cause, "follow any finding's fix, or wait longer")
}

/// `None` once all that is chosen has been seen to be installed.
fn awaited(report: &Report) -> Option<String> {
    let mut open = report.summary.installs().filter(|it| it.state != State::Installed).peekable();
    if open.peek().is_some() {
        return Some(listed(
            open.map(|it| format!("{}/{} ({})", it.namespace, it.name, it.standing())),
            1,
        ));
    }
    let is_blind = report.findings.iter().any(|it| it.code == NOT_SEEN);
    (is_blind || report.summary.installs().next().is_none())
        .then(|| "a Subscription to be seen".to_owned())
}
