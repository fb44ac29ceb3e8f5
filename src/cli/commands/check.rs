//! The command line of `cpb check`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::cluster::{self, Connection};
use super::{bundles, report, source};
use crate::base::failure::Failure;
use crate::check::{self, Checker, Cluster, Report};
use crate::cli::console;
use crate::olm::target::{KubeVersion, Target, Unpacker};

const EXAMPLES: &str = "\
Examples:
  cpb check ./bundle
  cpb check --cluster -n operators docker://registry.example/my-bundle:v1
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
    #[arg(long, value_name = "X.Y", conflicts_with = "cluster")]
    #[arg(help = format!("Check for this Kubernetes release [default: {}]", KubeVersion::NEWEST))]
    kube_version: Option<KubeVersion>,
    /// Check for these programs in the unpack Job [default: stock, or those of the --cluster]
    #[arg(long, value_parser = unpacker_parser())]
    unpacker: Option<Unpacker>,
    /// Also send each object to a cluster as a dry run, which changes nothing
    #[arg(long)]
    cluster: bool,
    /// The namespace to try the install in [default: the kubeconfig context's, the pod's, or
    /// "default"]
    #[arg(short, long, value_parser = cluster::object_name, requires = "cluster")]
    namespace: Option<String>,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

fn unpacker_parser() -> impl TypedValueParser<Value = Unpacker> {
    let named = |name: String| if name == "cpb" { Unpacker::Cpb } else { Unpacker::Stock };
    PossibleValuesParser::new(["stock", "cpb"]).map(named)
}

pub fn run(args: Args) -> Result<(), Failure> {
    let cluster = args.connect()?;
    let kube_version = cluster.as_ref().map(Cluster::kube_version).or(args.kube_version);
    let unpacker = args.unpacker.unwrap_or_else(|| unpacker_of(cluster.as_ref()));
    let checker = Checker::new(Target { kube_version, unpacker }, cluster);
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
    args.report.deliver(report)
}

/// Stock is the stricter of the two, so it passes nothing that would fail.
fn unpacker_of(cluster: Option<&Cluster>) -> Unpacker {
    let Some(cluster) = cluster else { return Unpacker::Stock };
    cluster.unpacker().unwrap_or_else(|error| {
        console::warn(format_args!(
            "assuming stock OLM, as the cluster did not show whether it unpacks with cpb \
             (set --unpacker): {error}"
        ));
        Unpacker::Stock
    })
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
