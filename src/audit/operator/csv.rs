//! What a ClusterServiceVersion says about platforms and images.

use std::env;
use std::path::{Path, PathBuf};

use crate::audit::content::UNKNOWN;
use crate::audit::start::{Container, Security};
use crate::base::failure::{Exit, Failure};
use crate::base::text;
use crate::base::yaml::{Document, Value};
use crate::image::source::Opened;
use crate::olm::bundle::OPENSHIFT_KEY;
use crate::olm::kinds::ARCH_LABEL;
use crate::olm::manifest::{Undecodable, decode};

const KIND: &str = "ClusterServiceVersion";

pub struct Csv {
    pub name: String,
    pub file: PathBuf,
    /// The architectures that are labelled `supported`. `None` if no label names any.
    pub claims: Option<Vec<String>>,
    pub labels_line: usize,
    /// Those of the deployments first.
    pub mentions: Vec<Mention>,
}

/// One place that names an image.
pub struct Mention {
    pub image: String,
    pub line: usize,
    /// With its name. A related image has none.
    pub container: Option<(String, Container)>,
}

impl Csv {
    /// Of several, OLM keeps the one that it reads last.
    pub fn of(name: &str, opened: &Opened) -> Result<Self, Failure> {
        let bundle = opened.bundle()?;
        let is_for_openshift = !bundle.annotations.openshift_versions.is_empty()
            || opened.labels.contains_key(OPENSHIFT_KEY);
        for file in bundle.files.iter().rev() {
            if let Some(document) = as_csv(&bundle.read(file)?) {
                let base = if opened.is_on_host {
                    env::current_dir().unwrap_or_default()
                } else {
                    "/".into()
                };
                let path = file.path.strip_prefix(base).unwrap_or(&file.path);
                return Ok(Self::new(document.root(), path, is_for_openshift));
            }
        }
        let cause = format!("the bundle {name} has no {KIND} that can be read");
        Err(Failure::new(Exit::BadInput, cause, "run cpb check on it, which tells why"))
    }

    fn new(csv: Value, file: &Path, is_for_openshift: bool) -> Self {
        let labels = csv.at(&["metadata", "labels"]);
        let arches = || {
            labels.entries().filter_map(|(key, value)| Some((key.strip_prefix(ARCH_LABEL)?, value)))
        };
        let supported = arches().filter(|(_, value)| value.as_str() == Some("supported"));

        let (mut mentions, mut related) = (Vec::new(), Vec::new());
        for deployment in csv.at(&["spec", "install", "spec", "deployments"]).items() {
            let pod = deployment.at(&["spec", "template", "spec"]);
            for spec in pod.get("initContainers").items().chain(pod.get("containers").items()) {
                let name =
                    format!("{}/{}", text_of(deployment.get("name")), text_of(spec.get("name")));
                let container = container(spec, pod, is_for_openshift);
                mentions.extend(mention(spec.get("image"), Some((name, container))));
                let is_related = |it: &Value| text_of(it.get("name")).starts_with("RELATED_IMAGE_");
                related
                    .extend(spec.get("env").items().filter(is_related).map(|it| it.get("value")));
            }
        }
        related.extend(csv.at(&["spec", "relatedImages"]).items().map(|it| it.get("image")));
        mentions.extend(related.into_iter().filter_map(|image| mention(image, None)));
        Self {
            name: text_of(csv.at(&["metadata", "name"])),
            file: file.to_owned(),
            claims: arches().next().map(|_| supported.map(|(arch, _)| arch.to_owned()).collect()),
            labels_line: if labels.is_null() { csv.get("metadata").line() } else { labels.line() },
            mentions,
        }
    }
}

/// How the file was saved is for `check` to judge, so a mark or a leading `---` changes nothing.
fn as_csv(bytes: &[u8]) -> Option<Document> {
    let text = text::decode(bytes).ok().filter(|text| text.contains(KIND))?;
    let decoded = match decode(text.as_bytes()) {
        Err(Undecodable::EmptyFirstDocument) => decode(text.replacen("\n---", "\n#", 1).as_bytes()),
        decoded => decoded,
    };
    Some(decoded.ok()?.document).filter(|it| it.root().get("kind").as_str() == Some(KIND))
}

/// A value that the kubelet makes from other variables names no image yet.
fn mention(image: Value, container: Option<(String, Container)>) -> Option<Mention> {
    let name = image.as_written().map(str::trim).filter(|it| !it.is_empty() && !it.contains("$("));
    let name = name.filter(|_| !image.is_null())?;
    Some(Mention { image: name.to_owned(), line: image.line(), container })
}

fn container(spec: Value, pod: Value, is_for_openshift: bool) -> Container {
    let texts = |list: Value| list.items().map(text_of).collect();
    let variable = |entry: Value| {
        let is_given = entry.get("valueFrom").is_null();
        (
            text_of(entry.get("name")),
            if is_given { text_of(entry.get("value")) } else { UNKNOWN.into() },
        )
    };
    let (own, shared) = (spec.get("securityContext"), pod.get("securityContext"));
    let setting = |key| if own.get(key).is_null() { shared.get(key) } else { own.get(key) };
    let id = |value: Value| value.as_i64()?.try_into().ok();
    let more_groups = shared.get("supplementalGroups").items().chain([shared.get("fsGroup")]);
    let mut security = Security {
        run_as_user: id(setting("runAsUser")),
        run_as_group: id(setting("runAsGroup")),
        more_groups: more_groups.filter_map(id).collect(),
        run_as_non_root: setting("runAsNonRoot").as_bool() == Some(true),
        is_for_openshift,
        forbids_escalation: own.get("allowPrivilegeEscalation").as_bool() == Some(false),
        added_capabilities: texts(own.at(&["capabilities", "add"])),
        dropped_capabilities: texts(own.at(&["capabilities", "drop"])),
    };
    if own.get("privileged").as_bool() == Some(true) {
        (security.added_capabilities, security.dropped_capabilities) =
            (vec!["ALL".into()], Vec::new());
    }
    let mounts = spec.get("volumeMounts").items().filter_map(|it| it.get("mountPath").as_str());
    Container {
        command: texts(spec.get("command")),
        args: texts(spec.get("args")),
        env: spec.get("env").items().map(variable).collect(),
        has_env_from: spec.get("envFrom").items().len() > 0,
        working_dir: Some(text_of(spec.get("workingDir"))).filter(|it| !it.is_empty()),
        mounts: mounts.map(|path| Path::new("/").join(path)).collect(),
        security: Some(security),
    }
}

fn text_of(value: Value) -> String {
    value.as_written().filter(|_| !value.is_null()).unwrap_or_default().to_owned()
}
