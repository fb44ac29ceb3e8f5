//! The command line of `cpb upgrades`.

mod on_cluster;

use std::ffi::OsString;
use std::slice;

use super::{bundles, inputs, installs, report, source, target};
use crate::base::failure::{Exit, Failure};
use crate::check::{self, Checker, Input, Options, Published, Report};
use crate::olm::target::Target;
use crate::upgrades::{self, Side, catalogs};

const EXAMPLES: &str = "\
Examples:
  cpb upgrades
  cpb upgrades apps/lantern
  cpb upgrades --catalog operators=./new-mirror --openshift-version 4.20
  cpb upgrades operators/lantern/1.2.0 operators/lantern/1.3.0
  cpb upgrades --olm v1 docker://registry.example/my-bundle:v1 ./bundle
  cpb upgrades catalogs/v4.18 catalogs/v4.19";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("output", report::with_mermaid))]
#[command(args_override_self = true)]
pub struct Args {
    /// Alone, one install of the cluster, as [NAMESPACE/]NAME. With NEW, the bundle or the catalog
    /// that users have
    #[arg(value_name = "INSTALL|OLD")]
    old: Option<OsString>,
    /// The one that they are to get
    #[arg(conflicts_with_all = ["installs", "catalogs"])]
    new: Option<OsString>,
    #[command(flatten)]
    installs: installs::Args,
    /// Read this in place of the cluster's catalog of that name, or of all; repeatable
    #[arg(long = "catalog", value_name = "[NAME=]SOURCE")]
    catalogs: Vec<OsString>,
    #[command(flatten)]
    target: target::Args,
    /// Of two catalogs, compare only this package; repeatable
    #[arg(long = "package", value_name = "NAME", value_delimiter = ',')]
    packages: Vec<String>,
    /// List every change, and every install
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    source: source::Args,
}

/// What OLD or NEW turns out to be.
enum Operand {
    Bundle(Side),
    /// Or a folder of bundles.
    Catalog(Report),
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (Some(old), Some(new)) = (&args.old, &args.new) else { return on_cluster::run(args) };
    let (target, names) = (args.target.named()?, [old, new].map(|name| name.to_string_lossy()));
    let old = args.open(old, target, None)?;
    let published = match &old {
        Operand::Catalog(report) => {
            Some(Published::new(report.summary.checked.iter().flat_map(|own| &own.packages)))
        }
        Operand::Bundle(_) => None,
    };
    match (old, args.open(new, target, published)?) {
        (Operand::Bundle(old), Operand::Bundle(new)) => {
            check::ensure_packages_exist(&args.packages, &[])?;
            let report = upgrades::bundles::compare(&old, &new, target, args.verbose)?;
            args.report.deliver_or_draw(report, |report| Ok(upgrades::bundles::draw(report)))
        }
        (Operand::Catalog(old), Operand::Catalog(new)) => {
            check::ensure_packages_exist(&args.packages, &[&old, &new])?;
            let report = catalogs::compare([(&names[0], old), (&names[1], new)], args.verbose)?;
            args.report.deliver_or_draw(report, |report| catalogs::draw(report, &args.packages))
        }
        (Operand::Bundle(side), _) | (_, Operand::Bundle(side)) => {
            let name = side.name;
            Err(if side.source.locate().is_ok() {
                let cause = format!("{name} is a bundle, and the other is a catalog or a folder");
                Failure::new(Exit::Usage, cause, "name two bundles, or two catalogs")
            } else {
                let cause = format!("{name} holds neither a bundle nor any blob of a catalog");
                Failure::new(Exit::BadInput, cause, "check the path, and that its render succeeded")
            })
        }
    }
}

impl Args {
    fn open(
        &self,
        argument: &OsString,
        target: Target,
        published: Option<Published>,
    ) -> Result<Operand, Failure> {
        let (name, arguments) =
            (argument.to_string_lossy().into_owned(), slice::from_ref(argument));
        let found = bundles::named_by(arguments)?;
        let packages = self.packages.clone();
        let options =
            Options { packages, keeps_packages: true, published, ..Options::offline(target) };
        let checker = Checker::new(options);
        let ([only], []) = (&found.bundles[..], &found.catalogs[..]) else {
            return inputs::check(checker, &found, arguments, &self.source).map(Operand::Catalog);
        };
        let source = self.source.open(only.as_os_str())?;
        if source.catalogs(&name)?.is_empty() {
            return Ok(Operand::Bundle(Side { name: only.to_string_lossy().into_owned(), source }));
        }
        let input = Input { name, source: Ok(source), is_catalog: false, is_named: true };
        checker.one(input).map(Operand::Catalog)
    }
}
