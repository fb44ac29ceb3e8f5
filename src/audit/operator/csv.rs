//! The platforms that a bundle's ClusterServiceVersion claims, and the images that it names.

use std::env;
use std::path::{Path, PathBuf};

use crate::audit::content::UNKNOWN;
use crate::audit::start::{Container, Security};
use crate::base::failure::{Exit, Failure};
use crate::base::text;
use crate::base::yaml::Document;
use crate::image::source::Opened;
use crate::olm::bundle::{Bundle, Contents, OPENSHIFT_KEY, Object};
use crate::olm::configmap;
use crate::olm::csv::{self, Csv, PodSpec};
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::olm::manifest::{Undecodable, decode};

pub struct Operator {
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

impl Operator {
    pub fn read(name: &str, opened: &Opened) -> Result<Self, Failure> {
        let bundle = opened.bundle()?;
        let contents = read_csvs(&bundle)?;
        let Some((file, csv)) = contents.csv() else {
            let cause = format!("the bundle {name} has no {CSV} that can be read");
            return Err(Failure::new(
                Exit::BadInput,
                cause,
                "run cpb check on it, which tells why",
            ));
        };
        let is_for_openshift = !contents.annotations.openshift_versions.is_empty()
            || opened.labels.contains_key(OPENSHIFT_KEY);
        let base =
            if opened.is_on_host { env::current_dir().unwrap_or_default() } else { "/".into() };
        Ok(Self {
            name: csv.name.clone(),
            file: file.path.strip_prefix(base).unwrap_or(&file.path).to_owned(),
            claims: csv.architectures.clone(),
            labels_line: csv.labels_line,
            mentions: mentions(csv, is_for_openshift),
        })
    }
}

/// A file that cannot be read matters only if it might hold the CSV that OLM installs.
fn read_csvs<'b>(bundle: &'b Bundle) -> Result<Contents<'b>, Failure> {
    let (mut contents, mut unreadable) = (Contents::new(bundle), None);
    for (file, _) in configmap::load_order(bundle) {
        match bundle.read(file).map(|bytes| parse_csv(&bytes)) {
            Ok(Some(document)) => {
                contents.add(file, &Object::decode(&Field::root(document.root())));
                unreadable = None;
            }
            Ok(None) => {}
            Err(error) => unreadable = Some(error),
        }
    }
    unreadable.map_or(Ok(contents), |error| Err(error.into()))
}

/// How the file was saved is for `check` to judge, so a mark or a leading `---` changes nothing.
fn parse_csv(bytes: &[u8]) -> Option<Document> {
    let text = text::decode(bytes).ok().filter(|text| text.contains(CSV))?;
    let decoded = match decode(text.as_bytes()) {
        Err(Undecodable::EmptyFirstDocument) => decode(text.replacen("\n---", "\n#", 1).as_bytes()),
        decoded => decoded,
    };
    let document = decoded.ok()?.document;
    (document.root().get("kind").as_str() == Some(CSV)).then_some(document)
}

fn mentions(csv: &Csv, is_for_openshift: bool) -> Vec<Mention> {
    let (mut mentions, mut related) = (Vec::new(), Vec::new());
    for deployment in &csv.deployments {
        for spec in &deployment.pod.containers {
            let name = format!("{}/{}", deployment.name, spec.name);
            let named = (name, container(spec, &deployment.pod, is_for_openshift));
            mentions.extend(mention(&spec.image.reference, spec.image.line, Some(named)));
            for variable in &spec.env {
                if variable.name.starts_with("RELATED_IMAGE_") {
                    related.extend(mention(&variable.value, variable.line, None));
                }
            }
        }
    }
    for image in &csv.related_images {
        related.extend(mention(&image.reference, image.line, None));
    }
    mentions.extend(related);
    mentions
}

/// A value that the kubelet makes from other variables names no image yet.
fn mention(image: &str, line: usize, container: Option<(String, Container)>) -> Option<Mention> {
    let image = image.trim();
    if image.is_empty() || image.contains("$(") {
        return None;
    }
    Some(Mention { image: image.to_owned(), line, container })
}

fn container(spec: &csv::Container, pod: &PodSpec, is_for_openshift: bool) -> Container {
    let env = spec.env.iter().map(|variable| {
        let value = if variable.has_value_from { UNKNOWN } else { &variable.value };
        (variable.name.clone(), value.to_owned())
    });
    let own = &spec.security;
    let id = |number: i64| u32::try_from(number).ok();
    let (added_capabilities, dropped_capabilities) = if own.is_privileged {
        (vec!["ALL".into()], Vec::new())
    } else {
        (own.added_capabilities.clone(), own.dropped_capabilities.clone())
    };
    Container {
        command: spec.command.clone(),
        args: spec.args.clone(),
        env: env.collect(),
        has_env_from: spec.has_env_from,
        working_dir: (!spec.working_dir.is_empty()).then(|| spec.working_dir.clone()),
        mounts: spec.mount_paths.iter().map(|path| Path::new("/").join(path)).collect(),
        security: Some(Security {
            run_as_user: own.run_as.user.or(pod.run_as.user).and_then(id),
            run_as_group: own.run_as.group.or(pod.run_as.group).and_then(id),
            more_groups: pod.groups.iter().copied().filter_map(id).collect(),
            run_as_non_root: own.run_as.non_root.or(pod.run_as.non_root) == Some(true),
            is_for_openshift,
            forbids_escalation: own.allow_privilege_escalation == Some(false),
            added_capabilities,
            dropped_capabilities,
        }),
    }
}
