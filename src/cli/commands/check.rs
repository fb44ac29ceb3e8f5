//! The command line of `cpb check`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::cluster::{self, Connection};
use super::{bundles, report, source, target};
use crate::base::failure::Failure;
use crate::check::{self, Checker, Cluster, Options, Report, Sizes};
use crate::cli::console;
use crate::olm::target::Olm;

const EXAMPLES: &str = "\
Examples:
  cpb check ./bundle
  cpb check --cluster -n operators docker://registry.example/my-bundle:v1
  cpb check --olm v1 --openshift-version 4.20 ./bundle
  cpb check --kube-version 1.30 --unpacker cpb operators/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A bundle's directory, tar or image; a folder of bundles; or a file, for its bundle
    #[arg(required = true, value_name = "SOURCE")]
    named: Vec<OsString>,
    /// Treat each SOURCE as a changed file, and skip those that belong to no bundle
    #[arg(long)]
    changed: bool,
    #[command(flatten)]
    target: target::Args,
    /// Take the target from a cluster, and send each object there as a dry run, which changes
    /// nothing
    #[arg(long, conflicts_with_all = ["kube_version", "openshift_version"])]
    cluster: bool,
    /// The namespace to try the install in [default: the kubeconfig context's, the pod's, or
    /// "default"]
    #[arg(short, long, value_parser = cluster::object_name, requires = "cluster")]
    namespace: Option<String>,
    /// Show the sizes even far from the limit, and each version's findings apart
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let cluster = args.connect()?;
    let target = match &cluster {
        Some(cluster) => args.target.of(cluster)?,
        None => args.target.named()?,
    };
    let sizes =
        if args.verbose || args.report.is_json() { Sizes::Always } else { Sizes::NearLimit };
    let compares_v1 = args.target.olm.is_none() && target.olm == Olm::Classic;
    let checker = Checker::new(Options { target, cluster, sizes, compares_v1 });
    let found =
        if args.changed { bundles::around(&args.named) } else { bundles::named_by(&args.named) };
    let mut report = match &found.bundles[..] {
        [only] if found.unreadable.is_empty() => {
            checker.one(&only.to_string_lossy(), &args.source.open(only.as_os_str())?)?
        }
        several => args.check_several(checker, several)?,
    };
    check::add_gaps(&mut report, &found);
    args.report.grading().apply(&mut report.findings);
    report.summary.tally(&report.findings);
    if !args.verbose {
        check::fold_versions(&report.summary.bundles, &mut report.findings);
    }
    args.report.deliver(report)
}

impl Args {
    fn connect(&self) -> Result<Option<Cluster>, Failure> {
        if !self.cluster {
            return Ok(None);
        }
        let Connection { client, retry, namespace } = self.source.cluster.connect()?;
        let namespace = self.namespace.clone().or(namespace).unwrap_or_else(|| "default".into());
        Ok(Some(Cluster::new(client, retry, namespace)?))
    }

    fn check_several(&self, checker: Checker, sources: &[PathBuf]) -> Result<Report, Failure> {
        let total = sources.len();
        let opened = sources.iter().zip(1..).map(|(source, number)| {
            // With no name, since a line that wraps cannot be written over.
            console::status(&format!("Checking bundle {number} of {total}"));
            (source.to_string_lossy().into_owned(), self.source.open(source.as_os_str()))
        });
        let report = checker.several(opened);
        console::status("");
        report
    }
}
