//! `doctor`: tells why an install is stuck.

use std::thread;
use std::time::{Duration, Instant};

use super::cluster::{self, Connection};
use super::{dump_file, installs, report};
use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use crate::cli::console;
use crate::cluster::Snapshot;
use crate::doctor::{self, InstallState, Kubectl, Report};
use crate::net::retry::{Retry, Wait};
use crate::report::codes::Severity;
use crate::report::codes::doctor::NOT_SEEN;

const SAVING_A_DUMP: &str = "\
Where cpb cannot reach the cluster, this saves a dump for --from. It holds the environment variables
of every pod, so share only what `cpb doctor --from dump.yaml --save FILE` makes of it:
  kubectl get subscriptions.operators.coreos.com,installplans,clusterserviceversions,\
operatorgroups,catalogsources,deployments,jobs,pods,events,nodes,networkpolicies \
-A -o yaml >dump.yaml
Add these, each where the cluster has them, for OLM v1 and for the causes behind an error:
  kubectl get clusterextensions,clustercatalogs -o yaml >>dump.yaml
  kubectl get namespaces,services,serviceaccounts,clusterroles,apiservices,\
customresourcedefinitions,validatingwebhookconfigurations,mutatingwebhookconfigurations \
-A -o yaml >>dump.yaml
  kubectl get configmaps -l olm.managed=true -A -o yaml >>dump.yaml
  kubectl get packagemanifests -A -o yaml >>dump.yaml";

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A cause is certain once it has lasted this long: objects that are applied together arrive one by
/// one, and OLM's conditions lag behind a fix.
const SETTLE_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(after_help = SAVING_A_DUMP, args_override_self = true)]
pub struct Args {
    #[command(flatten)]
    installs: installs::Args,
    /// Wait this long, such as 5m, until all that is chosen is installed or a cause is certain
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "from")]
    wait: Option<Duration>,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    cluster: cluster::Args,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).or(Err("expected a duration with its unit, such as 90s or 5m"))
}

pub fn run(args: Args) -> Result<(), Failure> {
    let snapshot = match (args.installs.from.as_slice(), args.wait) {
        ([], Some(limit)) => return args.wait(limit),
        ([], None) => args.read(&args.cluster.connect()?, None)?,
        (paths, _) => doctor::read_dumps(args.installs.empty_snapshot(), paths)?,
    };
    args.save(&snapshot)?;
    args.deliver(args.diagnose(&snapshot))
}

impl Args {
    fn read(&self, connection: &Connection, wait: Option<Wait>) -> Result<Snapshot, Failure> {
        let home = self.installs.home(&self.cluster, connection);
        let retry = Retry { wait, ..connection.retry };
        let snapshot =
            doctor::read_cluster(self.installs.empty_snapshot(), &connection.client, &retry, home);
        snapshot.map_err(|failure| match wait {
            Some(wait) if failure.exit == Exit::Api && wait.left().is_zero() => {
                let limit = humantime::format_duration(wait.limit);
                Failure { cause: format!("--wait {limit} is up: {}", failure.cause), ..failure }
            }
            _ => failure,
        })
    }

    fn diagnose(&self, snapshot: &Snapshot) -> Report {
        let cluster::Args { kubeconfig, context } = &self.cluster;
        doctor::diagnose(snapshot, &Kubectl::new(kubeconfig.as_deref(), context.as_deref()))
    }

    fn deliver(&self, mut report: Report) -> Result<(), Failure> {
        self.report.grading().apply(&mut report.findings);
        report.summary.drop_ignored(&report.findings);
        self.report.deliver(report)
    }

    fn save(&self, snapshot: &Snapshot) -> Result<(), Failure> {
        match &self.installs.save {
            Some(path) => dump_file::write(path, &doctor::saved_dump(snapshot)),
            None => Ok(()),
        }
    }

    fn wait(&self, limit: Duration) -> Result<(), Failure> {
        let wait = Wait { start: Instant::now(), limit };
        let mut connection = self.cluster.connect()?;
        let mut snapshot = self.read(&connection, Some(wait))?;
        let (mut last_cause, mut since) = (None, Instant::now());
        let (report, awaited) = loop {
            let mut report = self.diagnose(&snapshot);
            let Some(awaited) = awaited(&report) else {
                // What blocks none of the chosen installs fails no pipeline, unless it is denied.
                for finding in &mut report.findings {
                    finding.severity = finding.severity.max(Severity::Warning);
                }
                break (report, None);
            };
            self.report.grading().apply(&mut report.findings);
            let cause = self.lasting_cause(&report);
            if cause != last_cause {
                (last_cause, since) = (cause, Instant::now());
            }
            if (last_cause.is_some() && since.elapsed() >= SETTLE_TIME) || wait.left().is_zero() {
                break (report, Some(awaited));
            }
            let seconds = wait.start.elapsed().as_secs();
            console::status(&format!("{seconds} s: waiting for {awaited}"));
            thread::sleep(POLL_INTERVAL.min(wait.left()));
            match self.read(&connection, Some(wait)) {
                Ok(next) => snapshot = next,
                Err(failure) if failure.exit != Exit::Api || wait.left().is_zero() => {
                    console::status("");
                    return Err(failure);
                }
                // An API server may restart, and a token expire, while an operator is installed.
                Err(_) => (connection, last_cause) = (self.cluster.connect()?, None),
            }
        };
        console::status("");
        self.save(&snapshot)?;
        self.deliver(report)?;
        awaited.map_or(Ok(()), |awaited| Err(time_is_up(limit, &awaited)))
    }

    /// The message of the first finding that fails, blocks an install and will not pass by itself.
    fn lasting_cause(&self, report: &Report) -> Option<String> {
        let installs = || report.summary.installs();
        let are_all_installed = installs().all(|install| install.state == InstallState::Installed);
        let finding = report.findings.iter().find(|finding| {
            let blocks = installs().any(|install| install.code == Some(finding.code));
            let fails = self.report.grading().fails(finding.severity);
            fails && !finding.facts.may_pass && (blocks || are_all_installed)
        })?;
        Some(finding.message.clone())
    }
}

fn time_is_up(limit: Duration, awaited: &str) -> Failure {
    let cause = format!("after {}, still waiting for {awaited}", humantime::format_duration(limit));
    Failure::new(Exit::Other, cause, "follow any finding's fix, or wait longer")
}

/// `None` once all that is chosen has been seen to be installed.
fn awaited(report: &Report) -> Option<String> {
    let installs = || report.summary.installs();
    let pending: Vec<_> = installs()
        .filter(|install| install.state != InstallState::Installed)
        .map(|install| format!("{}/{} ({})", install.namespace, install.name, install.standing()))
        .collect();
    if !pending.is_empty() {
        return Some(listed(pending, 1));
    }
    let is_incomplete = report.findings.iter().any(|finding| finding.code == NOT_SEEN);
    (is_incomplete || installs().next().is_none())
        .then(|| "a Subscription or a ClusterExtension to be seen".to_owned())
}
