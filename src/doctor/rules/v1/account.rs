//! The namespace and the service account that an extension names. OLM makes neither, and up to
//! release 1.10 installs with that account's rights alone.

use super::case::Case;
use super::{EXTENSION, controllers, global};
use crate::cluster::Lookup;
use crate::cluster::objects::{Id, OPERATOR_CONTROLLER};
use crate::doctor::extension_error::between;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, Step, choice, comment, look};
use crate::report::codes::doctor as codes;

const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// With the gate SyntheticPermissions, OLM acts as a user whose name starts so.
const SYNTHETIC_PREFIX: &str = "olm:clusterextension";
const ALL_VERBS: &str = "get,list,watch,create,update,patch,delete";

const GRANT_ALL: &str = "It needs the rights to make all that the bundle holds, and to grant all \
    that the operator gets. The simplest way, and the widest, gives it every right in the cluster:";
const GRANT_ONE: &str =
    "Grant what the evidence names, in all namespaces. OLM then names the next right:";
const GRANT_LISTED: &str = "Bind it to a ClusterRole with each rule that its condition lists:";
const RESTORE_ROLE: &str = "That is not the extension's account. Restore the roles and bindings of \
    OLM v1 from the manifests of its release.";
const NEW_TOKEN: &str = "It asks for a new one within minutes. To make it ask now:";
const AWAIT_NAMESPACE: &str = "Once it is gone, create it again:";
const RETRY: &str = "Nothing is left to do but to have OLM try again.";

pub fn missing(case: &Case) -> Finding {
    let (cluster, namespace) = (case.context.cluster, &case.extension.id.namespace);
    let name = account(case);
    let id = Id::new(namespace, name);
    let mut fix = Vec::new();
    let (code, why) = match cluster.namespaces().named(namespace) {
        Lookup::Found(found) if found.deletion.is_some() => {
            fix.extend([comment(AWAIT_NAMESPACE), create_namespace(namespace)]);
            let why = format!("namespace {namespace} is being deleted, and has lost the account");
            (codes::NAMESPACE_MISSING, why)
        }
        _ if cluster.service_accounts().get(&id).found().is_some() => {
            let why = format!("its service account {id} exists now, and OLM has not looked since");
            let finding = case.finding(codes::STALE_FAILURE, why, case.then_wake([comment(RETRY)]));
            return finding.may_pass(true);
        }
        Lookup::Found(_) => {
            (codes::INSTALLER_ACCOUNT, format!("its service account {id} does not exist"))
        }
        Lookup::Absent => {
            fix.extend([comment("OLM v1 makes no namespace:"), create_namespace(namespace)]);
            let why =
                format!("namespace {namespace} does not exist, though OLM blames the account");
            (codes::NAMESPACE_MISSING, why)
        }
        Lookup::Unseen(_) => {
            fix.extend([comment("If the namespace is missing:"), create_namespace(namespace)]);
            let why = format!(
                "its service account {name} does not exist, or the whole namespace {namespace} \
                 does not. OLM says the same of both, and Namespaces were not seen"
            );
            (codes::INSTALLER_ACCOUNT, why)
        }
    };
    let create = Command::on("create", "serviceaccount", &id);
    fix.extend([comment("Create the service account:"), choice::run(create), comment(GRANT_ALL)]);
    fix.push(bind(case, "cluster-admin", &format!("{ACCOUNT_PREFIX}{namespace}:{name}")));
    case.finding(code, why, case.then_wake(fix))
}

/// A dump that an earlier release saved has the name only in the message.
fn account<'s>(case: &Case<'s>) -> &'s str {
    let quoted = || between(case.message(), "service account \"", "\"");
    case.extension.service_account.as_deref().or_else(quoted).unwrap_or("NAME")
}

fn create_namespace(name: &str) -> Step {
    choice::run(Command::kubectl("", "create namespace").value(name))
}

pub fn no_namespace(case: &Case, name: &str) -> Finding {
    let mut why = format!("namespace {name} does not exist");
    if name != case.extension.id.namespace {
        why += ", and the operator is to watch it or to have an object there";
    }
    let fix = [comment("OLM v1 makes no namespace:"), create_namespace(name)];
    case.finding(codes::NAMESPACE_MISSING, why, case.then_wake(fix))
}

pub fn stale_token(case: &Case) -> Finding {
    let why = format!(
        "the API server refuses the token that OLM holds for the service account {}, as it does \
         once that has been deleted and made again",
        account(case)
    );
    let restart = choice::restart(&controllers::deployment(case.context, OPERATOR_CONTROLLER));
    case.finding(codes::INSTALLER_ACCOUNT, why, [comment(NEW_TOKEN), restart]).may_pass(true)
}

pub fn denied(case: &Case) -> Finding {
    let message = case.message();
    let own = format!("{ACCOUNT_PREFIX}{}:{}", case.extension.id.namespace, account(case));
    let user = ["User \"", "user \""]
        .iter()
        .find_map(|start| between(message, start, "\""))
        .unwrap_or(&own);
    let subject = match user.strip_prefix(ACCOUNT_PREFIX) {
        Some(account) => format!("the service account {}", account.replace(':', "/")),
        None => format!("the user {user}"),
    };
    let (lack, right) = lack(message);
    let why = format!("{subject} {lack}");
    let is_installer = user
        .starts_with(&format!("{ACCOUNT_PREFIX}{}:", case.extension.id.namespace))
        || user.starts_with(SYNTHETIC_PREFIX);
    if !is_installer {
        return case.finding(
            codes::INSTALLER_ACCOUNT,
            why,
            case.then_wake([comment(RESTORE_ROLE)]),
        );
    }
    let mut fix = Vec::new();
    if let Some(Right { verbs, resources }) = right {
        let noun = resources.split(['.', ',']).next().unwrap_or_default();
        let role = format!("{}-{noun}", case.install.name());
        let create = Command::kubectl("", "create clusterrole").value(&role);
        let create = create.words(&format!("--verb={verbs} --resource")).value(&resources);
        fix.extend([comment(GRANT_ONE), choice::run(create), bind(case, &role, user)]);
    } else {
        fix.extend([
            comment(GRANT_LISTED),
            look::describe(EXTENSION, &global(case.install.name())),
        ]);
    }
    fix.extend([comment(GRANT_ALL), bind(case, "cluster-admin", user)]);
    case.finding(codes::INSTALLER_ACCOUNT, why, case.then_wake(fix))
}

/// As `kubectl create clusterrole` takes it.
struct Right {
    verbs: &'static str,
    resources: String,
}

fn lack(message: &str) -> (String, Option<Right>) {
    let right = |verbs, resources: &str| Some(Right { verbs, resources: resources.to_owned() });
    if message.contains("attempting to grant") {
        let lack = "may not grant the operator rights that it does not hold itself";
        return (lack.to_owned(), None);
    }
    if message.contains("blockOwnerDeletion") {
        let lack = "may not update clusterextensions/finalizers, which it needs to own objects";
        let finalizers = "clusterextensions.olm.operatorframework.io/finalizers";
        return (lack.to_owned(), right("update", finalizers));
    }
    let refused = between(message, "\" cannot ", " resource \"");
    let Some((verb, resource)) = refused.zip(between(message, " resource \"", "\"")) else {
        return ("lacks rights that the bundle needs".to_owned(), None);
    };
    let (plural, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
    let resource = match between(message, " in API group \"", "\"") {
        None | Some("") => resource.to_owned(),
        Some(group) => format!("{plural}.{group}{subresource}"),
    };
    let lack =
        format!("may not {verb} {resource}, and may lack more: OLM names one right at a time");
    (lack, right(ALL_VERBS, &resource))
}

fn bind(case: &Case, role: &str, user: &str) -> Step {
    let name = format!("{role}-for-{}", case.install.name());
    let create = Command::kubectl("", "create clusterrolebinding").value(name);
    let create = create.words("--clusterrole").value(role);
    choice::run(match user.strip_prefix(ACCOUNT_PREFIX) {
        Some(account) => create.words("--serviceaccount").value(account),
        None => create.words("--user").value(user),
    })
}
