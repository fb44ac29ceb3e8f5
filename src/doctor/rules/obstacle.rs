//! The API server has refused a request on somebody else's account. Whichever part of an install
//! made the request, the message is the same, and leads to the same objects.

use serde_json::json;

use crate::base::text::listed;
use crate::cluster::objects::{Id, Manager, WebhookConfiguration};
use crate::doctor::context::Context;
use crate::doctor::fix::{Command, Step, choice, comment, look};

pub const CRD: &str = "customresourcedefinition";
const VALIDATING: &str = "validatingwebhookconfiguration";
const MUTATING: &str = "mutatingwebhookconfiguration";
const BOTH_CONFIGURATIONS: &str = "validatingwebhookconfigurations,mutatingwebhookconfigurations";

const DELETE_LEFTOVER: &str = "Install again what served it. If that was removed on purpose, this \
    is a leftover, and you may delete it:";
const RESTORE_SERVER: &str = "Bring back the pods behind that Service, or renew their certificate:";
const STOP_CONVERTING: &str = "Install again the version that served it. Or turn conversion off \
    until the operator runs; back the resources up first, and change none meanwhile, since they \
    are read unconverted:";
const LET_OWN_POD_IN: &str = "Its author has to exempt the operator's own pod. Until then, set the \
    webhook's failurePolicy to Ignore, which admits any pod while it is down:";
const EXEMPT: &str =
    "Meet the rule that the evidence quotes, or have its owner exempt the install:";
const NAME_TAKEN: &str = "Another CRD of its group has one of its names. Its author has to choose \
    another, or the other CRD has to go, and all its custom resources go with it.";
const CRD_GOING: &str = "The CRD goes once its last resource has. These may wait for a finalizer \
    of an operator that no longer runs:";

pub struct Obstacle {
    /// A clause that can follow a colon.
    pub why: String,
    pub fix: Vec<Step>,
}

pub fn find(context: &Context, message: &str) -> Option<Obstacle> {
    let kinds = [conversion, webhook_down, webhook_denial, policy, api_service, quota, namespace];
    kinds.iter().find_map(|kind| kind(context, message))
}

/// What follows `phrase`, up to the next quote, colon, comma or space.
fn word_after<'m>(message: &'m str, phrase: &str) -> Option<&'m str> {
    let (_, rest) = message.split_once(phrase)?;
    let rest = rest.trim_start_matches(['"', '\'', '\\']);
    rest.split(['"', '\'', '\\', ':', ',', ' ']).next().filter(|word| !word.is_empty())
}

/// ", which belongs to the Helm release NAME,"
fn belonging(manager: Option<&Manager>) -> String {
    manager.map_or_else(String::new, |manager| format!(", which belongs to {manager},"))
}

/// What should answer for a webhook or an APIService.
struct Server {
    /// "calls the Service NAME, which does not exist"
    state: String,
    is_gone: bool,
    look: Vec<Step>,
}

impl Server {
    /// Where its configuration was not seen, the URL in the message names the Service.
    fn new(context: &Context, service: Option<&Id>, message: &str) -> Self {
        let in_url = || {
            let host = word_after(message, "https://")?.strip_suffix(".svc")?;
            host.split_once('.').map(|(name, namespace)| Id::new(namespace, name))
        };
        let Some(id) = service.cloned().or_else(in_url) else {
            let look = vec![comment("Bring back the server that the evidence names.")];
            return Self { state: "does not answer".to_owned(), is_gone: false, look };
        };
        let lookup = context.cluster.services().get(&id);
        let is_called_gone = message.contains(&format!("{}\" not found", id.name))
            || message.contains("ServiceNotFound");
        let is_gone = lookup.is_absent() || (lookup.is_unseen() && is_called_gone);
        let manager = lookup.found().and_then(|service| service.manager.as_ref());
        let problem = if is_gone {
            "does not exist"
        } else if message.contains("ndpoints") {
            "has no ready pod"
        } else if message.contains("x509") {
            "has a certificate that the API server does not trust"
        } else {
            "does not answer"
        };
        let owner = manager.map_or_else(String::new, |manager| format!(" of {manager}"));
        let look = vec![comment(RESTORE_SERVER), look::describe("service", &id)];
        Self { state: format!("calls the Service {id}{owner}, which {problem}"), is_gone, look }
    }

    /// `resource` calls it, and is no use without it.
    fn fix(self, resource: &'static str, name: &str) -> Vec<Step> {
        if !self.is_gone {
            return self.look;
        }
        vec![comment(DELETE_LEFTOVER), choice::delete(resource, &Id::new("", name))]
    }
}

/// The resource and the configuration that has a webhook of this name.
fn configuration<'s>(
    context: &Context<'s>,
    webhook: &str,
) -> Option<(&'static str, &'s WebhookConfiguration)> {
    let validating = context.cluster.validating_webhooks().search().map(|own| (VALIDATING, own));
    let mutating = context.cluster.mutating_webhooks().search().map(|own| (MUTATING, own));
    let mut all = validating.chain(mutating);
    all.find(|(_, own)| own.webhooks.iter().any(|candidate| candidate.name == webhook))
}

fn describe_webhook(name: &str, found: Option<(&str, &WebhookConfiguration)>) -> String {
    let Some((resource, configuration)) = found else {
        return format!("the admission webhook {name}");
    };
    let kind = if resource == VALIDATING { "Validating" } else { "Mutating" };
    let (own, manager) = (&configuration.name, belonging(configuration.manager.as_ref()));
    format!("the webhook {name} of the {kind}WebhookConfiguration {own}{manager}")
}

fn webhook_down(context: &Context, message: &str) -> Option<Obstacle> {
    let name = word_after(message, "failed calling webhook ")?;
    let found = configuration(context, name);
    let webhook = found.and_then(|(_, own)| own.webhooks.iter().find(|own| own.name == name));
    let server = Server::new(context, webhook.and_then(|own| own.service.as_ref()), message);
    let why = format!("{} {}", describe_webhook(name, found), server.state);
    let fix = match found {
        Some((resource, configuration)) => server.fix(resource, &configuration.name),
        None if server.is_gone => vec![
            comment("Install again what served it, or delete the one of these that has it:"),
            look::get(BOTH_CONFIGURATIONS, ""),
        ],
        None => server.look,
    };
    Some(Obstacle { why, fix })
}

/// A webhook that fails closed on pods, and is served by the very Deployment whose pod it refuses.
/// Both OLMs name its Service after that Deployment.
pub fn deadlock(context: &Context, message: &str, deployment: &Id) -> Option<Obstacle> {
    let name = word_after(message, "failed calling webhook ")?;
    let service =
        format!("{}-service.{}.svc", deployment.name.replace('.', "-"), deployment.namespace);
    if word_after(message, "https://")? != service {
        return None;
    }
    let found = configuration(context, name);
    let why = format!(
        "{} has to admit it, and only that pod would serve the webhook",
        describe_webhook(name, found)
    );
    let mut fix = vec![comment(LET_OWN_POD_IN)];
    if let Some((resource, own)) = found {
        let place = own.webhooks.iter().position(|webhook| webhook.name == name)?;
        let path = format!("/webhooks/{place}/failurePolicy");
        let patch = json!([{"op": "replace", "path": path, "value": "Ignore"}]);
        fix.push(choice::patch(resource, &Id::new("", &own.name), &patch));
    }
    Some(Obstacle { why, fix })
}

fn webhook_denial(context: &Context, message: &str) -> Option<Obstacle> {
    let name =
        word_after(message, "admission webhook ").filter(|_| message.contains(" denied "))?;
    let found = configuration(context, name);
    let show = match found {
        Some((resource, own)) => look::describe(resource, &Id::new("", &own.name)),
        None => look::get(BOTH_CONFIGURATIONS, ""),
    };
    let why = format!("{} refuses it", describe_webhook(name, found));
    Some(Obstacle { why, fix: vec![comment(EXEMPT), show] })
}

fn policy(_: &Context, message: &str) -> Option<Obstacle> {
    let name = word_after(message, "ValidatingAdmissionPolicy ")?;
    let binding = word_after(message, " with binding ")?;
    let show = look::describe("validatingadmissionpolicybinding", &Id::new("", binding));
    let why = format!("the ValidatingAdmissionPolicy {name}, bound by {binding}, refuses it");
    Some(Obstacle { why, fix: vec![comment(EXEMPT), show] })
}

/// `conversion webhook for GROUP/VERSION, Kind=KIND failed`
fn conversion(context: &Context, message: &str) -> Option<Obstacle> {
    let (group, _) = word_after(message, "conversion webhook for ")?.split_once('/')?;
    let (suffix, kind) = (format!(".{group}"), word_after(message, ", Kind=")?);
    let mut words = message.split(['"', '\'', '\\', ' ', ':']);
    let name = words.find(|word| word.ends_with(&suffix) && !word.contains('/')).or_else(|| {
        let mut apis = context.cluster.csvs().search().flat_map(|csv| &csv.apis);
        apis.find(|api| api.group == group && api.kind == kind).map(|api| api.name.as_str())
    });
    let crd = name.and_then(|name| context.cluster.crds().named(name).found());
    let server = Server::new(context, crd.and_then(|crd| crd.conversion.as_ref()), message);
    let own = name.map_or(format!("for {kind} of {group}"), str::to_owned);
    let why = format!(
        "existing resources cannot be read, since the conversion webhook of the CRD {own} {}",
        server.state
    );
    if !server.is_gone {
        let fix = [vec![comment("The resources are not at fault: delete none.")], server.look];
        return Some(Obstacle { why, fix: fix.concat() });
    }
    let unconverted = json!({"spec": {"conversion": {"strategy": "None", "webhook": null}}});
    let patch = choice::patch(CRD, &Id::new("", name.unwrap_or("NAME")), &unconverted);
    Some(Obstacle { why, fix: vec![comment(STOP_CONVERTING), patch] })
}

/// `unable to retrieve the complete list of server APIs: GROUP/VERSION: ...`
fn api_service(context: &Context, message: &str) -> Option<Obstacle> {
    let api = word_after(message, "complete list of server APIs: ");
    let (group, version) =
        api.or(word_after(message, "GroupVersion discovery: "))?.split_once('/')?;
    let name = format!("{version}.{group}");
    unavailable_api(context, &name).or_else(|| {
        let fix = vec![comment("See why:"), look::describe("apiservice", &Id::new("", &name))];
        Some(Obstacle { why: format!("the APIService {name} is not available"), fix })
    })
}

/// `None` unless the APIService was seen not to be available.
pub fn unavailable_api(context: &Context, name: &str) -> Option<Obstacle> {
    let api = context.cluster.api_services().named(name).found()?;
    let outage = api.outage.as_ref()?;
    let server = Server::new(context, api.service.as_ref(), &outage.code);
    let why = format!("the APIService {name}{} {}", belonging(api.manager.as_ref()), server.state);
    Some(Obstacle { why, fix: server.fix("apiservice", name) })
}

/// `None` unless the CRD was seen not to be of use.
pub fn unusable_crd(context: &Context, name: &str) -> Option<Obstacle> {
    let crd = context.cluster.crds().named(name).found()?;
    if crd.deletion.is_some() {
        let resources = Command::kubectl("", "get -A").value(name);
        let fix = vec![comment(CRD_GOING), choice::run(resources)];
        return Some(Obstacle { why: format!("the CRD {name} is being deleted"), fix });
    }
    let refusal = crd.refusal.as_ref().filter(|refusal| refusal.code != "Installing")?;
    let (_, group) = name.split_once('.').unwrap_or_default();
    let rivals = context.cluster.crds().seen();
    let rivals =
        rivals.filter(|other| other.name != name && other.name.ends_with(&format!(".{group}")));
    let mut why = format!("the CRD {name} is not accepted ({}: {})", refusal.code, refusal.message);
    let rivals = listed(rivals.map(|other| &other.name), 3);
    if !rivals.is_empty() {
        why += &format!("; its group also has {rivals}");
    }
    Some(Obstacle { why, fix: vec![comment(NAME_TAKEN)] })
}

fn quota(_: &Context, message: &str) -> Option<Obstacle> {
    let name = word_after(message, "exceeded quota: ")?;
    let fix = vec![comment("Raise the quota, or free some of it.")];
    Some(Obstacle { why: format!("the ResourceQuota {name} is used up"), fix })
}

fn namespace(_: &Context, message: &str) -> Option<Obstacle> {
    let name = word_after(message, "unable to create new content in namespace ")?;
    let fix = vec![comment("Once it is gone, create it again, or install in another.")];
    Some(Obstacle { why: format!("namespace {name} is being deleted"), fix })
}
