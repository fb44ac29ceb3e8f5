//! An install has not moved for longer than it should, and no rule of its stage knows why.

pub mod csv;
pub mod plan;
pub mod resolution;
pub mod unpack;

use std::time::{Duration, SystemTime};

use crate::cluster::objects::Reason;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, commented_out};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::Precedence;
use crate::report::codes::doctor as codes;

/// For a step that takes OLM a second.
const MOMENT: Duration = Duration::from_secs(30);

/// No install is stalled before its plan while a bundle of its namespace is on its way.
const ON_ITS_WAY: &[Precedence] = &[Precedence::JobRunning, Precedence::Unpacked];

fn unknown(namespace: &Namespace, install: &Subscribed, stage: Stage, what: &str) -> Finding {
    let (context, subscription) = (namespace.context, install.subscription);
    let mut fix = vec![
        comment("See what the catalog operator says of it:"),
        commented_out(context.catalog_operator_logs(&subscription.catalog.namespace)),
        comment("To make OLM try again:"),
    ];
    fix.extend(context.kubectl.wake([install.id()]));
    let telling = subscription.conditions.iter().filter(|(kind, _)| !kind.ends_with("Deprecated"));
    let longest = telling.map(|(_, reason)| reason).max_by_key(|reason| reason.message.len());
    let state = Reason { code: subscription.state.clone(), message: String::new() };
    let reason = subscription.unpack_failure().or(longest).unwrap_or(&state);
    let message = format!("the cause is unknown: {what}");
    let finding = Finding::new(codes::UNKNOWN_CAUSE, stage, message, fix);
    finding.quoting("Subscription", install.id(), reason).may_pass(true)
}

/// When anything last happened that should have made OLM resolve the namespace.
fn last_asked(namespace: &Namespace, installs: &[&Subscribed]) -> Option<SystemTime> {
    let oldest = installs.iter().map(|install| install.subscription.created).min().flatten();
    let mut latest = oldest.max(namespace.woken());
    for group in namespace.groups() {
        latest = latest.max(group.created);
    }
    for install in installs {
        if let Some(catalog) = namespace.context.objects.catalogs.get(&install.subscription.catalog)
        {
            let connected = if catalog.is_ready() { catalog.connected } else { None };
            latest = latest.max(catalog.created).max(connected);
        }
    }
    latest
}
