//! The command line of `cpb check`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::cluster::{self, Connection};
use super::{bundles, report, source};
use crate::base::failure::{Exit, Failure};
use crate::check::{self, Checker, Cluster, Options, Report, Sizes};
use crate::cli::console;
use crate::olm::target::{
    Gates, KubeVersion, Olm, OpenShiftVersion, Release, Target, Unpacker, table,
};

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
    /// Check for this generation of OLM [default: classic, or v1 if the --cluster has no other]
    #[arg(long, value_parser = olm_parser())]
    olm: Option<Olm>,
    #[arg(long, value_name = "X.Y", conflicts_with = "cluster")]
    #[arg(help = format!(
        "Check for this Kubernetes release [default: the OpenShift releases that a bundle names, \
         or {}]",
        table::NEWEST
    ))]
    kube_version: Option<KubeVersion>,
    /// Check for this OpenShift release
    #[arg(long, value_name = "X.Y", conflicts_with_all = ["cluster", "kube_version"])]
    openshift_version: Option<OpenShiftVersion>,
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
    /// Show the sizes even far from the limit, and each version's findings apart
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

fn olm_parser() -> impl TypedValueParser<Value = Olm> {
    let named = |name: String| if name == "v1" { Olm::V1 } else { Olm::Classic };
    PossibleValuesParser::new(["classic", "v1"]).map(named)
}

fn unpacker_parser() -> impl TypedValueParser<Value = Unpacker> {
    let named = |name: String| if name == "cpb" { Unpacker::Cpb } else { Unpacker::Stock };
    PossibleValuesParser::new(["stock", "cpb"]).map(named)
}

pub fn run(args: Args) -> Result<(), Failure> {
    let cluster = args.connect()?;
    let target = match &cluster {
        Some(cluster) => args.target_of(cluster)?,
        None => args.named_target()?,
    };
    let sizes =
        if args.verbose || args.report.is_json() { Sizes::Always } else { Sizes::NearLimit };
    let compares_v1 = args.olm.is_none() && target.olm == Olm::Classic;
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

fn ensure_it_exists(olm: Olm, release: Option<Release>) -> Result<(), Failure> {
    match release {
        Some(release @ Release::OpenShift(_))
            if olm == Olm::V1 && release.kube_version() < table::V1_ON_OPENSHIFT =>
        {
            let first = OpenShiftVersion::with(table::V1_ON_OPENSHIFT);
            let fix = format!("check for OpenShift {first} or later, or for classic OLM");
            Err(Failure::new(Exit::Usage, format_args!("{release} has no OLM v1"), fix))
        }
        _ => Ok(()),
    }
}

/// Stock is the stricter of the two, so it passes nothing that would fail.
fn unpacker_of(cluster: &Cluster) -> Unpacker {
    cluster.unpacker().unwrap_or_else(|error| {
        console::warn(format_args!(
            "assuming stock OLM, as the cluster did not show whether it unpacks with cpb \
             (set --unpacker): {error}"
        ));
        Unpacker::Stock
    })
}

fn gates_of(cluster: &Cluster, release: Release, is_needed: bool) -> Option<Gates> {
    let why = match cluster.gates(release) {
        Ok(Some(gates)) => return Some(gates),
        Ok(None) => "it has no Deployment of operator-controller".to_owned(),
        Err(error) => error.to_string(),
    };
    if is_needed {
        console::warn(format_args!(
            "assuming the default feature gates of OLM v1, as the cluster did not show them: {why}"
        ));
    }
    None
}

impl Args {
    fn named_target(&self) -> Result<Target, Failure> {
        let olm = self.olm.unwrap_or(Olm::Classic);
        let openshift = self.openshift_version.map(Release::OpenShift);
        let release = self.kube_version.map(Release::Kubernetes).or(openshift);
        ensure_it_exists(olm, release)?;
        Ok(Target { olm, release, unpacker: self.unpacker.unwrap_or(Unpacker::Stock), gates: None })
    }

    fn target_of(&self, cluster: &Cluster) -> Result<Target, Failure> {
        let (release, has_v1) = (cluster.release()?, cluster.has_olm(Olm::V1)?);
        let olm = match self.olm {
            Some(olm) => olm,
            None if has_v1 && !cluster.has_olm(Olm::Classic)? => Olm::V1,
            None => Olm::Classic,
        };
        ensure_it_exists(olm, Some(release))?;
        let is_v1 = olm == Olm::V1;
        let gates = if is_v1 || has_v1 { gates_of(cluster, release, is_v1) } else { None };
        let unpacker = match self.unpacker {
            None if !is_v1 => unpacker_of(cluster),
            named => named.unwrap_or(Unpacker::Stock),
        };
        Ok(Target { olm, release: Some(release), unpacker, gates })
    }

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
