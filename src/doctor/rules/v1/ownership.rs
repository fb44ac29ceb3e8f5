//! An object of the bundle exists already. OLM takes over only what is marked as its own, and
//! never says whose the object is.

use super::case::Case;
use super::{global, orphan};
use crate::cluster::objects::{Id, InstalledCsv, Manager};
use crate::doctor::extension_error::{Object, between};
use crate::doctor::finding::Finding;
use crate::doctor::fix::{CSV, Command, SUBSCRIPTION, Step, choice, comment, quoted};
use crate::doctor::rules::obstacle;
use crate::report::codes::doctor as codes;

const CRD: &str = "CustomResourceDefinition";

const ONLY_ONE: &str =
    "Two packages ship it, and only one extension can have it. Tell the authors of both.";
const LEAVE_EXTENSION: &str = "Only one extension can have it. To replace the other by this one, \
    orphan its objects, and delete its Deployment by hand if that is in another namespace:";
const LEAVE_CLASSIC: &str = "To move to OLM v1, end the classic install. Its CRDs and custom \
    resources stay, and the operator is down until the extension is installed:";
const LEAVE_HELM: &str = "To move to OLM v1, do not run helm uninstall, which may delete the CRDs \
    and all their custom resources. Make Helm forget the release, and stop its operator:";
const LEAVE_TOOL: &str =
    "To move to OLM v1, first have its owner let go of it without deleting it.";
const SEE_OWNER: &str = "See whose it is by its labels and annotations, and go on only if nothing \
    else manages it any more:";
const HAND_OVER: &str = "Hand over each object that stays; OLM names one at a time. From then on, \
    deleting the extension deletes its CRDs and all their custom resources:";
const NO_ADOPTION: &str = "The Boxcutter runtime adopts no object, so its owner has to remove it \
    first. With a CRD, or an extension that has one, all its custom resources go too.";
const KEEP_OTHER: &str = "Or keep what is there, and give this extension up:";

enum Owner {
    Extension(String),
    Classic {
        subscription: Option<Id>,
        csv: Option<Id>,
    },
    Other(Manager),
    /// It was seen, and has no marks.
    Nobody,
    Unknown,
}

pub fn taken(case: &Case, object: &Object) -> Finding {
    let Object { kind, id } = object;
    if *kind == CRD
        && let Some(obstacle) = obstacle::unusable_crd(case.context, &id.name)
    {
        return case.finding(codes::OBJECT_CONFLICT, obstacle.why, case.then_wake(obstacle.fix));
    }
    let marked = marked_owner(case, object);
    let (owner, is_guess) = match (marked, namesake(case, object)) {
        (Owner::Unknown | Owner::Nobody, Some(namesake)) => (namesake, true),
        (marked, _) => (marked, false),
    };
    let whose = match owner.describe(case) {
        Some(owner) if is_guess => format!("{owner} has installed the same package or API"),
        Some(owner) => format!("belongs to {owner}"),
        None if matches!(owner, Owner::Nobody) => "nothing marks it as anybody's".to_owned(),
        None => "is not this extension's; whose it is was not seen".to_owned(),
    };
    let why = format!("the {kind} {id} of its bundle exists already, and {whose}");
    case.finding(codes::OBJECT_CONFLICT, why, fix(case, object, &owner))
}

impl Owner {
    fn describe(&self, case: &Case) -> Option<String> {
        Some(match self {
            Self::Extension(name) if is_gone(case, name) => {
                format!("the ClusterExtension {name}, which is gone")
            }
            Self::Extension(name) => format!("the ClusterExtension {name}"),
            Self::Classic { subscription: Some(id), .. } => format!("the Subscription {id}"),
            Self::Classic { csv, .. } => format!("the CSV {}", csv.as_ref()?),
            Self::Other(manager) => manager.to_string(),
            Self::Nobody | Self::Unknown => return None,
        })
    }

    fn of_csv(case: &Case, csv: &Id) -> Self {
        let mut installs = case.context.installs_in(&csv.namespace).iter();
        let own = installs.find(|own| own.subscription.installed_csv.as_ref() == Some(&csv.name));
        Self::Classic { subscription: own.map(|own| own.id().clone()), csv: Some(csv.clone()) }
    }
}

fn is_gone(case: &Case, extension: &str) -> bool {
    case.context.cluster.extensions().named(extension).is_absent()
}

/// By the object itself, or else by what the message quotes of it.
fn marked_owner(case: &Case, Object { kind, id }: &Object) -> Owner {
    let cluster = case.context.cluster;
    let manager = match *kind {
        CRD => cluster.crds().get(id).found().map(|own| &own.manager),
        "ServiceAccount" => cluster.service_accounts().get(id).found().map(|own| &own.manager),
        "ClusterRole" => cluster.cluster_roles().get(id).found().map(|own| &own.manager),
        "Service" => cluster.services().get(id).found().map(|own| &own.manager),
        "Deployment" => cluster.deployments().get(id).found().map(|own| &own.manager),
        _ => None,
    };
    match manager {
        Some(Some(Manager::Extension(name))) => Owner::Extension(name.clone()),
        Some(Some(Manager::Csv(csv))) => Owner::of_csv(case, csv),
        Some(Some(manager)) => Owner::Other(manager.clone()),
        Some(None) => Owner::Nobody,
        None => quoted_owner(case).unwrap_or(Owner::Unknown),
    }
}

fn quoted_owner(case: &Case) -> Option<Owner> {
    let message = case.message();
    // Boxcutter names a revision, which is `EXTENSION-NUMBER`.
    if let Some((_, owner)) = message.split_once("Conflicting Owner: ") {
        let (kind, name) = (between(owner, "Kind:", ",")?, between(owner, "Name:", ",")?);
        return Some(match kind {
            "ClusterObjectSet" | "ClusterExtensionRevision" => {
                Owner::Extension(name.rsplit_once('-')?.0.to_owned())
            }
            _ => Owner::Other(Manager::Object { kind: kind.to_owned(), name: name.to_owned() }),
        });
    }
    let current = |key: &str| {
        let (_, rest) = message.split_once(&format!("meta.helm.sh/{key}\" must equal"))?;
        between(rest, "current value is \"", "\"")
    };
    let name = current("release-name")?;
    if case.context.cluster.extensions().named(name).found().is_some() {
        return Some(Owner::Extension(name.to_owned()));
    }
    let namespace = current("release-namespace").unwrap_or(&case.extension.id.namespace);
    Some(Owner::Other(Manager::Helm(Id::new(namespace, name))))
}

/// Another install of the package, or of the CRD. Classic OLM marks no CRD as a CSV's.
fn namesake(case: &Case, object: &Object) -> Option<Owner> {
    let (context, package) = (case.context, &case.extension.package);
    let is_near = |namespace: &str| ["", namespace].contains(&object.id.namespace.as_str());
    let mut extensions = context.extensions.iter().map(|install| install.extension);
    if let Some(other) = extensions.find(|other| {
        let is_installed = other.version.is_some() && other.id != case.extension.id;
        is_installed && other.package == *package && is_near(&other.id.namespace)
    }) {
        return Some(Owner::Extension(other.id.name.clone()));
    }
    let mut subscriptions = context.installs.iter().map(|install| install.subscription);
    if let Some(other) = subscriptions.find(|other| {
        other.installed_csv.is_some() && other.package == *package && is_near(&other.id.namespace)
    }) {
        let csv = other.installed_csv.as_ref().map(|name| Id::new(&other.id.namespace, name));
        return Some(Owner::Classic { subscription: Some(other.id.clone()), csv });
    }
    let is_rival = |csv: &&InstalledCsv| {
        csv.owns(&object.id.name) || (csv.package() == package && is_near(&csv.id.namespace))
    };
    context.cluster.csvs().search().find(is_rival).map(|csv| Owner::of_csv(case, &csv.id))
}

fn fix(case: &Case, object: &Object, owner: &Owner) -> Vec<Step> {
    let mut fix = case.then_wake(take_over(case, object, owner));
    if case.extension.version.is_some() {
        fix.extend(case.other_version());
    } else {
        fix.extend([comment(KEEP_OTHER), case.delete()]);
    }
    fix
}

fn take_over(case: &Case, object: &Object, owner: &Owner) -> Vec<Step> {
    if case.error.mentions(&["object collisions"]) {
        return vec![comment(NO_ADOPTION)];
    }
    let mut fix = match owner {
        Owner::Extension(name) if name == case.install.name() || is_gone(case, name) => Vec::new(),
        Owner::Extension(name) => {
            let other = case.context.cluster.extensions().named(name).found();
            if other.is_some_and(|other| other.package != case.extension.package) {
                return vec![comment(ONLY_ONE)];
            }
            vec![comment(LEAVE_EXTENSION), orphan(name)]
        }
        Owner::Classic { subscription, csv } => {
            let mut fix = vec![comment(LEAVE_CLASSIC)];
            fix.extend(subscription.iter().map(|id| choice::delete(SUBSCRIPTION, id)));
            fix.extend(csv.iter().map(|id| choice::delete(CSV, id)));
            fix
        }
        Owner::Other(Manager::Helm(release)) => {
            let records = Command::kubectl(&release.namespace, "delete secret -l");
            let records = records.value(format!("owner=helm,name={}", release.name));
            let stop = Command::kubectl(&release.namespace, "scale --replicas=0 deployment NAME");
            vec![comment(LEAVE_HELM), choice::run(records), choice::run(stop)]
        }
        Owner::Other(_) => vec![comment(LEAVE_TOOL)],
        Owner::Nobody | Owner::Unknown => {
            vec![comment(SEE_OWNER), choice::run(on("describe", object))]
        }
    };
    fix.push(comment(HAND_OVER));
    fix.extend(left_behind(case, object, owner).iter().flat_map(|own| hand_over(case, own)));
    fix
}

/// The object, and the CRDs that are known to be in the way after it.
fn left_behind<'m>(case: &Case, object: &Object<'m>, owner: &Owner) -> Vec<Object<'m>> {
    let mut objects = vec![Object { kind: object.kind, id: object.id.clone() }];
    let Owner::Classic { csv: Some(csv), .. } = owner else { return objects };
    // What is in the CSV's namespace goes with it.
    objects.retain(|object| object.id.namespace != csv.namespace);
    if let Some(csv) = case.context.cluster.csvs().get(csv).found()
        && csv.package() == case.extension.package
    {
        for api in csv.apis.iter().filter(|api| api.is_crd) {
            let crd = Object { kind: CRD, id: global(&api.name) };
            if !objects.contains(&crd) {
                objects.push(crd);
            }
        }
    }
    objects
}

fn hand_over(case: &Case, object: &Object) -> [Step; 2] {
    let Id { namespace, name } = &case.extension.id;
    let label = on("label --overwrite", object).words("app.kubernetes.io/managed-by=Helm");
    let release = format!(
        "meta.helm.sh/release-name={} meta.helm.sh/release-namespace={}",
        quoted(name),
        quoted(namespace)
    );
    [label, on("annotate --overwrite", object).words(&release)].map(choice::run)
}

fn on(verb: &str, Object { kind, id }: &Object) -> Command {
    Command::kubectl(&id.namespace, verb).value(kind.to_lowercase()).value(&id.name)
}
