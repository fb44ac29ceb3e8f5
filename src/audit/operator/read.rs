//! Takes an operator's claims and images from the ClusterServiceVersion of its bundle.

use std::collections::HashMap;
use std::env;

use super::{Claims, Operator, UsedImage};
use crate::audit::Options;
use crate::audit::start::Container;
use crate::audit::subject::Run;
use crate::base::failure::{Exit, Failure};
use crate::base::text;
use crate::base::yaml::Document;
use crate::image::source::Opened;
use crate::olm::bundle::{Bundle, Contents, OPENSHIFT_KEY, Object};
use crate::olm::configmap;
use crate::olm::csv::Csv;
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::olm::manifest::{Undecodable, decode};

impl Operator {
    pub fn read(source: &str, opened: &Opened, options: &Options) -> Result<Self, Failure> {
        if !options.entrypoints.is_empty() {
            let cause =
                format!("{source} is a bundle, which gives each container's command itself");
            let fix = "leave out --entrypoint, or name an image";
            return Err(Failure::new(Exit::Usage, cause, fix));
        }
        let bundle = opened.bundle()?;
        let contents = read_csvs(&bundle)?;
        let (file, csv) = contents.csv().ok_or_else(|| {
            let cause = format!("the bundle {source} has no {CSV} that can be read");
            Failure::new(Exit::BadInput, cause, "run cpb check on it, which tells why")
        })?;
        let is_for_openshift = !contents.annotations.openshift_versions.is_empty()
            || opened.labels.contains_key(OPENSHIFT_KEY);
        let base =
            if opened.is_on_host { env::current_dir().unwrap_or_default() } else { "/".into() };
        let claims = Claims {
            operator: csv.name.clone(),
            file: file.path.strip_prefix(base).unwrap_or(&file.path).to_owned(),
            labels: csv.architectures.clone(),
            labels_line: csv.labels_line,
            asked: options.platforms.clone(),
        };
        Ok(Self { source: source.to_owned(), claims, images: used_images(csv, is_for_openshift) })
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

/// An image that a deployment runs is started in that way alone, though it is a related one too.
fn used_images(csv: &Csv, is_for_openshift: bool) -> Vec<UsedImage> {
    let (mut images, mut positions) = (Vec::<UsedImage>::new(), HashMap::new());
    let mut add = |reference: &str, line, run: Run| {
        let name = reference.trim().to_owned();
        // A value that the kubelet makes from other variables names no image yet.
        if name.is_empty() || name.contains("$(") {
            return;
        }
        let position = *positions.entry(name.clone()).or_insert(images.len());
        match images.get_mut(position) {
            Some(known) if run.names.is_some() => known.runs.push(run),
            Some(_) => {}
            None => images.push(UsedImage { name, line, runs: vec![run], is_exempt: false }),
        }
    };
    let mut variables = Vec::new();
    for deployment in &csv.deployments {
        for spec in &deployment.pod.containers {
            let container = Container::new(spec, &deployment.pod, is_for_openshift);
            let names = Some((csv.name.clone(), format!("{}/{}", deployment.name, spec.name)));
            add(&spec.image.reference, spec.image.line, Run { container, names });
            variables.extend(&spec.env);
        }
    }
    for variable in variables.iter().filter(|variable| variable.name.starts_with("RELATED_IMAGE_"))
    {
        add(&variable.value, variable.line, Run::default());
    }
    for image in &csv.related_images {
        add(&image.reference, image.line, Run::default());
    }
    images
}
