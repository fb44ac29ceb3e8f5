//! The command line of `extract`, and its dry run.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{cluster, source};
use crate::base::failure::Failure;
use crate::base::text::counted;
use crate::base::yaml;
use crate::cli::console;
use crate::image::source::Source;
use crate::job::extract::pack::{self, Entry, Packed};
use crate::job::extract::{self, Destination, Event};
use crate::olm::bundle::Bundle;
use crate::olm::configmap::DATA_LIMIT;
use crate::olm::etcd;
use crate::report::{json, size_table};

const EXAMPLES: &str = "\
Examples:
  cpb extract --dry-run -z -m ./bundle
  cpb extract --dry-run -z -m docker://registry.example/my-bundle:v1 -o yaml
  cpb extract -z -m ./bundle -n olm -c my-bundle --kubeconfig ~/.kube/config";

/// Store a bundle in its ConfigMap, or show what would be stored
#[derive(clap::Parser)]
#[command(name = "opm", args_override_self = true, after_help = EXAMPLES)]
#[command(mut_args(as_in_go))]
pub struct Args {
    /// The directory that holds manifests/ and metadata/; with --dry-run, also a tar or an image
    #[arg(short, long = "manifestsdir", value_name = "DIR", default_value = "/")]
    manifests_dir: PathBuf,
    /// The ConfigMap to write, which has to exist
    #[arg(short = 'c', long = "configmapname", value_parser = cluster::object_name)]
    #[arg(required_unless_present = "dry_run")]
    name: Option<String>,
    /// The ConfigMap's namespace
    #[arg(short, long, value_parser = cluster::object_name)]
    #[arg(default_value = "openshift-operator-lifecycle-manager")]
    namespace: String,
    /// Use this kubeconfig instead of the pod's service account; KUBECONFIG wins over it
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: Option<OsString>,
    /// The limit on the sum of the stored values
    #[arg(short = 'l', long = "datalimit", value_name = "BYTES", default_value_t = DATA_LIMIT)]
    limit: u64,
    /// Compress each file, as OLM asks
    #[arg(short = 'z', long)]
    gzip: bool,
    /// With -z, refuse a bundle that is too large instead of fitting it
    #[arg(long)]
    no_fit: bool,
    /// Log each key and the server
    #[arg(long)]
    debug: bool,
    /// Use no cluster: print the keys, their sizes and the headroom
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, print the ConfigMap itself
    #[arg(short, long, value_name = "FORMAT", requires = "dry_run")]
    output: Option<ObjectFormat>,
    #[command(flatten)]
    registry: source::Registry,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ObjectFormat {
    Yaml,
    Json,
}

/// The switches that Go's `opm` has also take `=true` and `=false`.
fn as_in_go(flag: clap::Arg) -> clap::Arg {
    if flag.get_id() != "gzip" && flag.get_id() != "debug" {
        return flag;
    }
    flag.action(clap::ArgAction::Set)
        .value_parser(clap::builder::BoolishValueParser::new())
        .value_name("BOOL")
        .num_args(0..=1)
        .require_equals(true)
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .hide_possible_values(true)
}

pub fn run(args: Args) -> Result<(), Failure> {
    if !args.dry_run {
        return store(&args);
    }
    // A directory stands for the copy step's output; anything else has that step still before it.
    match Source::parse(args.manifests_dir.as_os_str())? {
        Source::Directory(_) => preview(&extract::open(&args.manifests_dir)?, &args),
        source => preview(&source.open(&args.registry.settings())?.bundle()?, &args),
    }
}

impl Args {
    fn options(&self) -> pack::Options {
        pack::Options { gzip: self.gzip, fit: !self.no_fit, limit: self.limit }
    }

    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("bundle")
    }
}

fn store(args: &Args) -> Result<(), Failure> {
    let mut kubeconfigs = cluster::kubeconfig_variable();
    if kubeconfigs.is_empty() {
        kubeconfigs.extend(args.kubeconfig.iter().filter(|path| !path.is_empty()).map(Into::into));
    }
    let (namespace, name) = (&args.namespace, args.name());
    let destination =
        Destination { namespace: namespace.clone(), name: name.to_owned(), kubeconfigs };
    let report = |event: Event| match event {
        Event::Packed(packed) => {
            log_entries(packed, args.debug);
            log_fitting(packed);
        }
        Event::Connecting(server) if args.debug => {
            console::log(format_args!("debug: the API server is {server}"));
        }
        Event::Connecting(_) => {}
        Event::Stored { keys, bytes } => console::log(format_args!(
            "Stored {} ({bytes} of {} bytes) in ConfigMap {namespace}/{name}",
            counted(keys, "key"),
            args.limit
        )),
    };
    extract::run(&args.manifests_dir, args.options(), &destination, &cluster::retry()?, report)
}

fn preview(bundle: &Bundle, args: &Args) -> Result<(), Failure> {
    let packed = pack::pack(bundle, args.options())?;
    log_entries(&packed, args.debug);
    if args.output.is_none() {
        console::result(size_table::for_packed(&packed))?;
    }
    packed.ensure_it_fits()?;
    // A limit above the API server's stands for a cluster whose own limits are not known.
    if args.limit <= DATA_LIMIT {
        let keys = packed.entries.iter().map(|entry| entry.key.as_str());
        etcd::ensure_configmap_fits(keys, packed.stored_bytes())?;
    }
    log_fitting(&packed);

    let Some(format) = args.output else { return Ok(()) };
    let content = packed.into_payload(extract::source_image());
    let configmap = content.to_object(&args.namespace, args.name());
    console::result(match format {
        ObjectFormat::Yaml => yaml::to_block_style(&configmap),
        ObjectFormat::Json => json::pretty(&configmap),
    })
}

fn log_entries(packed: &Packed, debug: bool) {
    for warning in packed.warnings() {
        console::warn(warning);
    }
    if debug {
        for Entry { file, key, stored_bytes: bytes, .. } in &packed.entries {
            console::log(format!("debug: {} takes {bytes} bytes as {key}", file.path.display()));
        }
    }
}

fn log_fitting(packed: &Packed) {
    let (before, after) = (packed.unfitted_bytes(), packed.stored_bytes());
    if before == after || !packed.fits() {
        return;
    }
    let how = match &packed.reencoded_keys()[..] {
        [] => "with stronger gzip; every file is kept byte for byte".to_owned(),
        keys => format!("by re-encoding {}; the objects are the same", keys.join(", ")),
    };
    console::log(format_args!("Fitted the bundle from {before} into {after} bytes {how}"));
}
