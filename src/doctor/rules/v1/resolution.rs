//! OLM finds no bundle for an extension, or more than one. It has one message for a wrong package,
//! channel or version, for a missing upgrade edge, and for having no catalog to search.

use std::cmp::Ordering;

use serde_json::json;

use super::case::Case;
use super::selection::{self, Lack, MAX_SHOWN, Selection, names};
use super::{CATALOG, global};
use crate::base::text::{listed, most_similar};
use crate::doctor::extension_error::between;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Step, choice, comment, quoted};
use crate::doctor::install::exact_version;
use crate::report::codes::doctor as codes;

const MAKE_AGAIN: &str = "The name of the package cannot be changed. If it is wrong, delete the \
    extension and create it again with the right one.";
const STEP_BY_STEP: &str = "OLM takes only a version that directly replaces or skips the installed \
    one. With a range, it goes through those between, as far as the catalog's edges lead:";
const FOLLOW_EDGES: &str = "Ask for a channel and a version that the installed one leads to, or \
    let OLM follow any edge that there is:";
const SELF_CERTIFY: &str = "Or ignore the edges, if the version exists and the operator can take \
    that step. Back up first: a CRD that it lacks is deleted, and its custom resources go too.";
const UPDATE_CATALOG: &str =
    "First fix the catalog, as its own finding says. The rest is for an error that outlasts that.";
const PREFER: &str =
    "Or raise the priority of one. Every extension then prefers it, and may be upgraded from it:";
const CORRECT_SOURCE: &str =
    "Correct it. A range is written as 1.2.3, 1.2.x or \">=1.2.0, <2.0.0\":";
const CORRECT_ENTRY: &str = "Its publisher has to correct the entry that the evidence names: opm \
    validate finds it. Until then, select another catalog:";

/// What an extension asks for, by the message: a dump that an earlier release saved has no more.
struct Request<'s> {
    package: &'s str,
    range: Option<&'s str>,
    channels: Option<String>,
    /// The catalogs that were searched, in words.
    place: String,
    /// Of the first of them.
    image: Option<&'s str>,
}

impl Request<'_> {
    fn list(&self, what: &str) -> Step {
        let image = quoted(self.image.unwrap_or("CATALOG_IMAGE"));
        let package = if what == "packages" { String::new() } else { quoted(self.package) };
        choice::other(format!("opm alpha list {what} {image} {package}").trim_end().to_owned())
    }

    fn in_channels(&self) -> String {
        self.channels.as_ref().map_or_else(String::new, |names| format!(" in the channel {names}"))
    }
}

pub fn no_bundle(case: &Case) -> Finding {
    let selection = Selection::new(case.context, case.extension);
    if let Some(Lack { code, why, fix }) = selection.as_ref().and_then(Selection::lack) {
        return Case { stage: Stage::Catalog, ..*case }.finding(code, why, fix);
    }
    let searched = selection.as_ref().map_or(&[][..], |selection| &selection.searched);
    let request = Request {
        package: &case.extension.package,
        range: between(case.message(), "matching version \"", "\""),
        channels: between(case.message(), "in channels [", "]").map(|own| own.replace(' ', " or ")),
        place: match searched {
            [] => "any catalog that it selects".to_owned(),
            catalogs => format!("the ClusterCatalog {}", names(catalogs)),
        },
        image: searched.first().and_then(|catalog| catalog.image.as_deref()),
    };
    let mut finding = match between(case.message(), "currently installed version \"", "\"") {
        Some(installed) => no_upgrade(case, &request, installed),
        None => not_offered(case, &request),
    };
    if !is_downgrade(case) {
        add_other_catalogs(&mut finding, case, selection.as_ref());
    }
    finding
}

/// No catalog has an edge for that.
fn is_downgrade(&Case { extension, .. }: &Case) -> bool {
    let [wanted, installed] =
        [&extension.range, &extension.version].map(|own| own.as_deref().and_then(exact_version));
    !extension.is_self_certified && wanted.is_some() && wanted < installed
}

fn not_offered(case: &Case, request: &Request) -> Finding {
    let Request { package, range, channels, place, .. } = request;
    let meant = similar_package(case);
    let (code, mut why, mut fix) = if let Some(range) = range {
        let why = format!("{package} has no version {range}{} in {place}", request.in_channels());
        let fix = vec![
            comment("See which versions each channel has, and ask for one:"),
            request.list("bundles"),
            case.patch_source(json!({"version": "VERSION"})),
            comment("Or take the newest:"),
            case.patch_source(json!({"version": null})),
        ];
        (codes::NO_SUCH_VERSION, why, fix)
    } else if let Some(channels) = channels {
        let fix = vec![
            comment("See which channels it has, and name one:"),
            request.list("channels"),
            case.patch_source(json!({"channels": ["CHANNEL"]})),
            comment("Or take the newest version of any channel:"),
            case.patch_source(json!({"channels": null})),
        ];
        (codes::NO_SUCH_CHANNEL, format!("{package} has no channel {channels} in {place}"), fix)
    } else {
        let fix = vec![comment("See which packages there are:"), request.list("packages")];
        (codes::NO_SUCH_PACKAGE, format!("the package {package} is not in {place}"), fix)
    };
    if code != codes::NO_SUCH_PACKAGE {
        why += ", or the package itself is not there: OLM says the same of both";
    }
    if let Some(meant) = meant {
        why += &format!("; did you mean the package {meant}?");
    }
    if code == codes::NO_SUCH_PACKAGE || meant.is_some() {
        fix.extend([comment(MAKE_AGAIN), case.delete()]);
    }
    case.finding(code, why, fix)
}

/// Only catalogd knows what a catalog has. But an extension is mostly named after its package.
fn similar_package<'s>(case: &Case<'s>) -> Option<&'s str> {
    let (context, extension) = (case.context, case.extension);
    let installed = context.extensions.iter().filter(|other| other.extension.version.is_some());
    let mut known = Vec::from_iter(installed.map(|other| other.extension.package.as_str()));
    known.extend(context.cluster.csvs().seen().map(|csv| csv.package()));
    let own_names = [extension.id.name.as_str(), &extension.id.namespace];
    if known.iter().chain(&own_names).any(|name| *name == extension.package) {
        return None;
    }
    let shorter = extension.package.strip_suffix("-operator");
    let longer = format!("{}-operator", extension.package);
    let namesake = known.iter().copied().find(|&name| Some(name) == shorter || name == longer);
    // `etcd-2` is a second extension of etcd, and no other spelling.
    let is_numbered = |name: &&str| name.ends_with(|last: char| last.is_ascii_digit());
    known.extend(own_names.into_iter().filter(|name| !is_numbered(name)));
    namesake.or(most_similar(&extension.package, known))
}

fn no_upgrade(case: &Case, request: &Request, installed: &str) -> Finding {
    let (package, place, in_channels) = (request.package, &request.place, request.in_channels());
    let exact = request.range.and_then(exact_version).zip(exact_version(installed));
    let order = exact.map(|(wanted, installed)| wanted.cmp_precedence(&installed));
    let range = request.range.unwrap_or_default();
    let mut fix = vec![
        comment("See which versions there are, and what each replaces:"),
        request.list("bundles"),
    ];
    let follow =
        [comment(FOLLOW_EDGES), case.patch_source(json!({"version": null, "channels": null}))];
    let ignore_edges = case.patch_source(json!({"upgradeConstraintPolicy": "SelfCertified"}));
    if case.extension.is_self_certified {
        let wanted = request.range.map_or_else(String::new, |range| format!(" {range}"));
        let why = format!("there is no version{wanted} of {package}{in_channels} in {place}");
        fix.extend([comment("Ask for one of them:"), case.edit()]);
        return case.finding(codes::NO_SUCH_VERSION, why, fix);
    }
    let why = match order {
        Some(Ordering::Less) => {
            fix.extend(case.other_version());
            format!("that is a downgrade, and no upgrade edge leads back from {installed}")
        }
        Some(Ordering::Greater) => {
            let up_to = format!("<={}", range.trim_start_matches(['=', ' ']));
            fix.extend([comment(STEP_BY_STEP), case.patch_source(json!({"version": up_to}))]);
            fix.extend(case.other_version());
            format!(
                "no upgrade edge leads from {installed} straight to {range}{in_channels}, or that \
                 version is not in {place}: OLM says the same of both"
            )
        }
        None if request.range.is_some() => {
            fix.extend(follow);
            format!(
                "no upgrade edge leads from {installed} straight to a version \
                 {range}{in_channels}, or there is none in {place}"
            )
        }
        _ => {
            if request.range.is_some() || request.channels.is_some() {
                fix.extend(follow);
            }
            format!(
                "neither {installed} nor an upgrade from it is{in_channels} in {place}: the \
                 version, the channel or the whole package {package} is not there"
            )
        }
    };
    fix.extend([comment(SELF_CERTIFY), ignore_edges]);
    case.finding(codes::NO_UPGRADE_PATH, why, fix)
}

/// Any of them may be the one that has what is asked for.
fn add_other_catalogs(finding: &mut Finding, case: &Case, selection: Option<&Selection>) {
    let (facts, selector) = (&mut finding.facts, case.extension.selector.to_string());
    let Some(selection) = selection else {
        let which = if selector.is_empty() {
            String::new()
        } else {
            format!(" that its selector {selector} matches")
        };
        facts.related.push(format!(
            "ClusterCatalogs were not seen, and OLM says the same where there is none{which}"
        ));
        facts.steps.splice(..0, selection::show_catalogs());
        return;
    };
    if !selection.unselected.is_empty() {
        let others = names(&selection.unselected);
        facts
            .related
            .push(format!("its selector {selector} leaves out {others}, which may have it"));
        facts.steps.extend(selection.select_another());
    }
    if !selection.turned_off.is_empty() {
        facts.related.push(format!(
            "the ClusterCatalog {} may have it, and is turned off (availabilityMode: Unavailable)",
            names(&selection.turned_off)
        ));
        facts.steps.splice(..0, selection.turn_on());
    }
    for catalog in selection.searched.iter().take(MAX_SHOWN) {
        let (name, image) = (&catalog.name, catalog.image.as_deref().unwrap_or("@"));
        if catalog.status.obstacle.is_some() {
            finding.message +=
                &format!("; most likely because {name} fails to update, and serves old content");
            facts.steps.insert(0, comment(UPDATE_CATALOG));
        } else if !catalog.is_polled && !image.contains('@') {
            facts.related.push(format!(
                "{name} has no pollIntervalMinutes, and so misses a new push of its tag"
            ));
        }
    }
}

pub fn ambiguous(case: &Case, catalogs: &[&str]) -> Finding {
    // OLM names every catalog that has it, also those below the tie.
    let find = |name: &str| case.context.cluster.cluster_catalogs().named(name).found();
    let highest = catalogs.iter().filter_map(|name| find(name)).map(|own| own.priority).max();
    let mut tied = catalogs.to_vec();
    tied.retain(|name| find(name).is_none_or(|catalog| Some(catalog.priority) == highest));
    let first = tied.first().copied().unwrap_or("CATALOG");
    if tied.len() == 1 {
        let why = format!("{first} has the highest priority now, and OLM has not looked since");
        return case.finding(codes::STALE_FAILURE, why, case.then_wake([])).may_pass(true);
    }
    let why = format!(
        "the ClusterCatalogs {} each have {}, and OLM does not choose between catalogs of the same \
         priority",
        listed(&tied, MAX_SHOWN),
        case.extension.package,
    );
    let mut fix = vec![comment("Select one of them for this extension:")];
    fix.extend(tied.iter().take(MAX_SHOWN).map(|name| selection::select(case.extension, name)));
    let priority = json!({"spec": {"priority": highest.unwrap_or(0).saturating_add(1)}});
    fix.extend([comment(PREFER), choice::patch(CATALOG, &global(first), &priority)]);
    case.finding(codes::CATALOG_AMBIGUOUS, why, case.then_wake(fix))
}

pub fn invalid_source(case: &Case) -> Finding {
    let (field, advice) = if case.error.mentions(&["version range"]) {
        ("version", CORRECT_SOURCE)
    } else {
        ("selector", "Correct the key, the operator or the value that the evidence names:")
    };
    let why = format!("its spec.source.catalog.{field} cannot be read");
    case.finding(codes::EXTENSION_INVALID, why, [comment(advice), case.edit()])
}

pub fn bad_entry(case: &Case) -> Finding {
    let why = format!("a catalog has an entry for {} that OLM cannot read", case.extension.package);
    let fix = [comment(CORRECT_ENTRY), selection::select(case.extension, "CATALOG")];
    case.finding(codes::CATALOG_INVALID, why, fix)
}
