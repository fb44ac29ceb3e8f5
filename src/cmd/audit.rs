//! `cpb audit`: does every binary match its image's platform?

use std::ffi::OsString;

use serde_json::{Map, Value as Json, json};

use super::report::{self, Report};
use super::source;
use crate::audit::{self, Allowed, Examined, Wanted};
use crate::failure::Failure;
use crate::source::Source;
use crate::text::counted;

#[derive(clap::Args)]
#[group(id = "audit")]
pub struct Args {
    /// An image (docker://REF, oci:DIR, oci-archive:FILE, docker-archive:FILE), a directory or a tar
    source: OsString,
    /// Require and examine this platform alone; repeatable [default: all of an image, and this
    /// machine's for a directory or a tar]
    #[arg(long = "platform", value_name = "linux/ARCH", value_delimiter = ',')]
    platforms: Vec<Wanted>,
    /// Excuse the foreign files that match, or that are below a match; repeatable
    #[arg(long = "allow", value_name = "GLOB")]
    allowed: Vec<Allowed>,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    registry: source::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let content = Source::parse(&args.source)?.content(&args.registry.settings())?;
    let options = audit::Options { platforms: args.platforms, allowed: args.allowed };
    let audit::Audit { findings, examined } = audit::audit(&content, &options)?;
    let summary = examined.iter().map(as_line).collect();
    let fields = Map::from_iter([("platforms".to_owned(), examined.iter().map(as_json).collect())]);
    Report { findings, summary, fields }.deliver(&args.report)
}

fn as_line(&Examined { ref platform, files, matching, foreign, excused }: &Examined) -> String {
    let files = counted(files, "file");
    match matching + foreign + excused {
        0 => format!("{platform}: {files}, none of them ELF"),
        elf => format!(
            "{platform}: {files}, {elf} of them ELF: {matching} matching, {foreign} foreign, {excused} excused"
        ),
    }
}

fn as_json(Examined { platform, files, matching, foreign, excused }: &Examined) -> Json {
    json!({
        "platform": platform.to_string(),
        "files": files,
        "matching": matching,
        "foreign": foreign,
        "excused": excused,
    })
}
