//! `extract`: the Job's last step, which stores the bundle in its ConfigMap.

use std::env;
use std::path::{self, PathBuf};

use serde_json::Value as Json;

use super::args::GoSwitch;
use super::{api, console, failure_annotation, size_table, source};
use crate::bundle::Bundle;
use crate::configmap::DATA_LIMIT;
use crate::failure::Failure;
use crate::file_error::{Action, OnPath};
use crate::kube::{self, Access, Client};
use crate::pack::{self, Packed};
use crate::source::{Opened, Source};
use crate::text::counted;
use crate::tree::Host;
use crate::yaml;

/// Store a bundle in its ConfigMap, or show what would be stored
#[derive(clap::Parser)]
#[command(name = "opm", args_override_self = true)]
pub struct Args {
    /// The directory that holds manifests/ and metadata/; with --dry-run, also a tar or an image
    #[arg(short, long = "manifestsdir", value_name = "DIR", default_value = "/")]
    manifests_dir: PathBuf,
    /// The ConfigMap to write, which has to exist
    #[arg(short = 'c', long = "configmapname", value_parser = api::object_name, required_unless_present = "dry_run")]
    name: Option<String>,
    /// The ConfigMap's namespace
    #[arg(short, long, value_parser = api::object_name, default_value = "openshift-operator-lifecycle-manager")]
    namespace: String,
    /// Use this kubeconfig instead of the pod's service account; KUBECONFIG wins over it
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: Option<std::ffi::OsString>,
    /// The limit on the sum of the stored values
    #[arg(short = 'l', long = "datalimit", value_name = "BYTES", default_value_t = DATA_LIMIT)]
    limit: u64,
    /// Compress each file, as OLM asks
    #[arg(short = 'z', long, go_switch())]
    gzip: bool,
    /// With -z, refuse a bundle that is too large instead of fitting it
    #[arg(long)]
    no_fit: bool,
    /// Log each key and the server
    #[arg(long, go_switch())]
    debug: bool,
    /// Use no cluster: print the keys, their sizes and the headroom
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, print the ConfigMap itself
    #[arg(short, long, value_name = "FORMAT", requires = "dry_run")]
    output: Option<Format>,
    #[command(flatten)]
    registry: source::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let opened = source_to_preview(&args)?;
    let bundle = match &opened {
        Some(opened) => opened.bundle()?,
        None => {
            let root = path::absolute(&args.manifests_dir).on(Action::Read, &args.manifests_dir)?;
            annotated(Bundle::unpacked(&Host, &root), &args)?
        }
    };
    let options = pack::Options { gzip: args.gzip, fit: !args.no_fit, limit: args.limit };
    let packed = annotated(pack::pack(&bundle, options), &args)?;
    packed.warnings().iter().for_each(console::warn);
    if args.debug {
        for entry in &packed.entries {
            let (path, bytes) = (entry.file.path.display(), entry.value.stored_bytes());
            console::log(format_args!("debug: {path} takes {bytes} bytes as {}", entry.key));
        }
    }
    if args.dry_run && args.output.is_none() {
        console::result(size_table::of_packed(&packed))?;
    }
    annotated(packed.ensure_it_fits(), &args)?;
    log_fitting(&packed);

    let name = args.name.as_deref().unwrap_or("bundle");
    match args.output {
        Some(format) => print(packed, name, &args.namespace, format),
        None if args.dry_run => Ok(()),
        None => store(packed, name, &args),
    }
}

/// A directory stands for the copy step's output; anything else has that step still before it.
fn source_to_preview(args: &Args) -> Result<Option<Opened>, Failure> {
    if !args.dry_run {
        return Ok(None);
    }
    match Source::parse(args.manifests_dir.as_os_str())? {
        Source::Directory(_) => Ok(None),
        source => source.open(&args.registry.settings()).map(Some),
    }
}

fn log_fitting(packed: &Packed) {
    let (before, after) = (packed.unfitted_bytes(), packed.stored_bytes());
    let how = match packed.reencoded_keys() {
        _ if before == after => return,
        keys if keys.is_empty() => {
            "with stronger gzip; every file is kept byte for byte".to_owned()
        }
        keys => format!("by re-encoding {}; the objects are the same", keys.join(", ")),
    };
    console::log(format_args!("Fitted the bundle from {before} into {after} bytes {how}"));
}

/// Leaves a failure of the bundle on its ConfigMap. After a failure of the API it is not called.
fn annotated<T>(result: Result<T, impl Into<Failure>>, args: &Args) -> Result<T, Failure> {
    result.map_err(Into::into).inspect_err(|failure| {
        if let Some(name) = args.name.as_deref().filter(|_| !args.dry_run)
            && let Ok(access) = access(args)
        {
            failure_annotation::write(failure, source_image(), access, &args.namespace, name);
        }
    })
}

fn source_image() -> Option<String> {
    env::var("CONTAINER_IMAGE").ok().filter(|image| !image.is_empty())
}

fn print(packed: Packed, name: &str, namespace: &str, format: Format) -> Result<(), Failure> {
    let configmap = packed.into_content(source_image()).to_object(namespace, name);
    console::result(match format {
        Format::Yaml => yaml::to_block_style(&configmap),
        Format::Json => console::json(&Json::Object(configmap)),
    })
}

fn store(packed: Packed, name: &str, args: &Args) -> Result<(), Failure> {
    let (keys, bytes) = (counted(packed.entries.len(), "key"), packed.stored_bytes());
    let content = packed.into_content(source_image());
    let retry = api::retry()?;
    let client = Client::new(access(args)?)?;
    if args.debug {
        console::log(format_args!("debug: the API server is {}", client.server()));
    }
    client.store(&args.namespace, name, &retry, &content)?;
    console::log(format_args!(
        "Stored {keys} ({bytes} of {} bytes) in ConfigMap {}/{name}",
        args.limit, args.namespace
    ));
    Ok(())
}

fn access(args: &Args) -> Result<Access, kube::Error> {
    let mut files = api::kubeconfig_variable();
    if files.is_empty() {
        files.extend(args.kubeconfig.iter().filter(|path| !path.is_empty()).map(PathBuf::from));
    }
    if files.is_empty() { Access::in_cluster() } else { Access::from_kubeconfig(&files, None) }
}
