//! The rules of each stage of an install, and the order in which they are asked.
//!
//! A cause at one stage leaves traces at others: a failed plan makes a Pending CSV and a resolution
//! error. So an install is judged at the stage where it stands, and by the first rule that can.

mod bundle;
mod catalog;
mod complaint;
mod csv;
mod group;
mod namespace;
mod olm;
mod operator;
mod plan;
mod requirements;
mod resolution;
mod stalled;
mod unpack;
mod unseen;
mod v1;
mod verdicts;

pub use operator::{events_of_replica_sets, pods_of_deployment};
pub use unpack::{Unpack, all_unpacks};
pub use v1::{chosen_extensions, judge_extension};
pub use verdicts::{Verdicts, Wanted};

use super::context::Context;
use super::finding::{Progress, Stage};
use crate::cluster::objects::Id;
use namespace::Namespace;

pub fn judge<'s>(context: &'s Context) -> Verdicts<'s> {
    let mut verdicts = Verdicts::new(context);
    let namespaces = Namespace::chosen(context);
    let unpacks = unpack::chosen(context);
    verdicts.extend(unpack::findings(context, &unpacks));
    for running in unpacks.iter().filter(|it| it.progress == Progress::Running) {
        let waiting = running.owners.subscriptions.iter();
        verdicts.under_way.extend(waiting.map(|it| (&it.id, Stage::Unpack)));
    }
    verdicts.extend(catalog::findings(context, &namespaces));
    let olm = olm::Outages::find(context, &mut verdicts);
    let stored = bundle::Stored::all(context, &unpacks);

    for namespace in &namespaces {
        verdicts.extend(plan::findings(namespace));
        verdicts.extend(csv::findings(namespace, &olm));
        verdicts.extend(group::finding(namespace, &verdicts));
        resolution::judge(namespace, &mut verdicts);
        olm.hold_up(namespace, &mut verdicts);
        namespace.share_blame(&mut verdicts);
        stored.judge(namespace, &mut verdicts);
        verdicts.extend(stalled::findings(namespace, &verdicts));
        namespace.share_blame(&mut verdicts);
    }
    verdicts.extend(v1::findings(context));
    verdicts.drop_unchosen();
    verdicts.extend(olm::not_installed(context));
    verdicts.extend(unseen::findings(context, &verdicts));

    verdicts.wanted.logs = unpack::unexplained_pods(context, &unpacks);
    verdicts.unpacks = unpacks;
    note_what_would_tell_more(context, &namespaces, &mut verdicts);
    verdicts
}

fn note_what_would_tell_more(context: &Context, namespaces: &[Namespace], verdicts: &mut Verdicts) {
    let Verdicts { findings, unpacks, wanted, .. } = verdicts;
    let crashed = findings.iter().filter(|it| it.facts.stage != Stage::Unpack);
    wanted.logs.extend(crashed.flat_map(|it| it.facts.pods.iter().cloned()));

    for namespace in namespaces {
        if namespace.csvs().any(|csv| !context.snapshot.runs(csv) && !csv.is_on_its_way_out()) {
            wanted.pods_in.insert(namespace.name.to_owned());
        }
        for install in namespace.installs.iter().filter(|it| it.stage == Some(Stage::Resolution)) {
            wanted.resolver_events |= install.subscription.conditions.is_empty();
            wanted.packages.insert(Id::new(namespace.name, &install.subscription.package));
        }
    }
    let unfinished = unpacks.iter().filter(|it| it.progress != Progress::Complete);
    let snapshot = context.snapshot;
    let catalogs = snapshot.catalogs.values().filter(|it| !it.is_ready()).map(|it| &it.id);
    let pods = snapshot.pods.values().filter(|it| !it.is_ready && !it.has_ended()).map(|it| &it.id);
    let named = findings.iter().filter_map(|it| it.facts.catalog.as_ref());
    let beside = catalogs.chain(pods).chain(named).map(|id| id.namespace.as_str());
    wanted.events_in.extend(unfinished.map(|it| it.namespace).chain(beside).map(str::to_owned));
    wanted.events_in.extend(wanted.pods_in.iter().cloned());
}
