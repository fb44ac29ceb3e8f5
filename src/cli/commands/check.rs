//! The command line of `cpb check`.

use std::ffi::OsString;

use super::cluster::{self, Connection};
use super::{bundles, inputs, report, source, target};
use crate::base::failure::Failure;
use crate::check::{self, Checker, Cluster, Options, Sizes, diagram};
use crate::olm::target::Olm;

const EXAMPLES: &str = "\
Examples:
  cpb check ./bundle
  cpb check --cluster -n operators docker://registry.example/my-bundle:v1
  cpb check --olm v1 --openshift-version 4.20 ./bundle
  cpb check catalogs/v4.20
  cpb check --kube-version 1.30 --unpacker cpb operators/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("output", report::with_mermaid))]
pub struct Args {
    /// A bundle or a file-based catalog, as a directory, file, tar or image; or a folder of them
    #[arg(required = true, value_name = "SOURCE")]
    named: Vec<OsString>,
    /// Treat each SOURCE as a changed file, and skip those that belong to no bundle or catalog
    #[arg(long)]
    changed: bool,
    /// Of a catalog, judge only this package; repeatable
    #[arg(long = "package", value_name = "NAME", value_delimiter = ',')]
    packages: Vec<String>,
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
    let (packages, keeps_packages) = (args.packages.clone(), args.report.is_mermaid());
    let options = Options {
        cluster,
        sizes,
        compares_v1,
        packages,
        keeps_packages,
        ..Options::offline(target)
    };
    let found =
        if args.changed { bundles::around(&args.named) } else { bundles::named_by(&args.named)? };
    let mut report = inputs::check(Checker::new(options), &found, &args.named, &args.source)?;
    check::ensure_packages_exist(&args.packages, &[&report])?;
    args.report.grading().apply(&mut report.findings);
    report.summary.tally(&report.findings);
    if !args.verbose {
        check::fold_versions(&report.summary.bundles, &mut report.findings);
    }
    args.report.deliver_or_draw(report, |report| diagram::of_report(report, &args.packages))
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
}
