//! `cpb upgrades` on a cluster, or on a dump of one.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;
use std::slice;

use super::Args;
use crate::base::failure::{Exit, Failure};
use crate::cli::commands::{bundles, dump_file};
use crate::cli::console;
use crate::cluster::LiveReader;
use crate::doctor::Kubectl;
use crate::image::oci::{Cache, Settings};
use crate::image::source::{Content, Opened, Source};
use crate::net::kube::is_valid_name;
use crate::upgrades::cluster::{self, Contents, Live, Options, StandIn};

pub fn run(mut args: Args) -> Result<(), Failure> {
    if args.report.is_mermaid() {
        let fix = "for a catalog's graphs, run `cpb check CATALOG -o mermaid`";
        return Err(Failure::new(Exit::Usage, "a cluster has no diagram", fix));
    }
    if !args.packages.is_empty() {
        let fix = "on a cluster, name the install or its package, as in `cpb upgrades NAME`";
        return Err(Failure::new(Exit::Usage, "--package is for two catalogs", fix));
    }
    let mut name = None;
    if let Some(argument) = &args.old {
        let (namespace, own) = install_named_by(argument)?;
        args.installs.namespace = namespace.or(args.installs.namespace);
        name = Some(own);
    }
    let registry =
        Settings { cache: Cache::with_layers().into(), ..args.source.registry.settings() };
    let flags = &args.source.cluster;
    let options = Options {
        name,
        release: args.target.named()?.release,
        olm: args.target.olm,
        unpacker: args.target.unpacker,
        stand_ins: stand_ins(&args.catalogs, &registry)?,
        registry,
        kubectl: Kubectl::new(flags.kubeconfig.as_deref(), flags.context.as_deref()),
        is_verbose: args.verbose,
        show_status: console::status,
    };

    let empty = args.installs.empty_snapshot();
    let (report, dump) = if args.installs.from.is_empty() {
        let connection = flags.connect()?;
        let mut reader = LiveReader::new(&connection.client, &connection.retry, empty);
        reader.read_versions(args.installs.home(flags, &connection))?;
        let live = Live { client: &connection.client, retry: &connection.retry };
        cluster::predict(&reader.finish()?, Some(live), &options)?
    } else {
        let snapshot = empty.with_whole_objects().with_dumps(&args.installs.from)?;
        cluster::predict(&snapshot, None, &options)?
    };
    if let Some((path, dump)) = args.installs.save.as_ref().zip(dump) {
        dump_file::write(path, &dump)?;
    }
    args.report.deliver(report)
}

fn install_named_by(argument: &OsStr) -> Result<(Option<String>, String), Failure> {
    let text = argument.to_string_lossy();
    // A folder may well be named after the operator that is in it.
    let is_path = text.contains('/') && Path::new(argument).exists();
    if is_path || !is_object_name(&text) {
        let cause = format!(
            "{text} is not the name of an install, and there is nothing to compare it with"
        );
        let fix =
            "name two bundles or two catalogs; to try a catalog on the cluster, use --catalog";
        return Err(Failure::new(Exit::Usage, cause, fix));
    }
    Ok(match text.split_once('/') {
        Some((namespace, name)) => (Some(namespace.to_owned()), name.to_owned()),
        None => (None, text.into_owned()),
    })
}

/// `NAME` or `NAMESPACE/NAME`.
fn is_object_name(text: &str) -> bool {
    text.splitn(2, '/').all(is_valid_name)
}

fn stand_ins(arguments: &[OsString], registry: &Settings) -> Result<Vec<StandIn>, Failure> {
    let mut stand_ins: Vec<StandIn> = Vec::new();
    for argument in arguments {
        let (name, source) = split_name(argument);
        if stand_ins.iter().any(|earlier| earlier.name == name) {
            let cause = format!(
                "--catalog is given twice for {}",
                name.as_deref().unwrap_or("all catalogs")
            );
            return Err(Failure::new(
                Exit::Usage,
                cause,
                "write NAME=SOURCE, with a name for each",
            ));
        }
        stand_ins.push(StandIn { name, contents: Rc::new(read_catalog(source, registry)?) });
    }
    Ok(stand_ins)
}

fn split_name(argument: &OsStr) -> (Option<String>, &OsStr) {
    let mut parts = argument.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    match (parts.next().and_then(OsStr::to_str), parts.next()) {
        (Some(name), Some(source)) if is_object_name(name) && !Path::new(argument).exists() => {
            (Some(name.to_owned()), source)
        }
        _ => (None, argument),
    }
}

fn read_catalog(source: &OsStr, registry: &Settings) -> Result<Contents, Failure> {
    let (name, found) =
        (source.to_string_lossy(), bundles::named_by(slice::from_ref(&source.to_owned()))?);
    match &found.catalogs[..] {
        [] => Contents::read(&name, &Source::parse(source)?.open(registry)?, None),
        [root] => {
            let root = bundles::real(root);
            Contents::read(&name, &Opened::new(Content::Directory(root.clone()))?, Some(&root))
        }
        several => Err(Contents::is_several(&name, several)),
    }
}
