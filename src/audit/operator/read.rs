//! Takes an operator's claims and images from the ClusterServiceVersion of its bundle.

use std::collections::HashMap;
use std::env;

use super::{Claims, Operator, UsedImage};
use crate::audit::Options;
use crate::audit::start::Container;
use crate::audit::subject::Run;
use crate::base::failure::{Exit, Failure};
use crate::image::source::Opened;
use crate::olm::bundle::OPENSHIFT_KEY;
use crate::olm::csv::Csv;
use crate::olm::kinds::CSV;
use crate::olm::only_csv;

impl Operator {
    pub fn read(source: &str, opened: &Opened, options: &Options) -> Result<Self, Failure> {
        if !options.entrypoints.is_empty() {
            let cause =
                format!("{source} is a bundle, which gives each container's command itself");
            let fix = "leave out --entrypoint, or name an image";
            return Err(Failure::new(Exit::Usage, cause, fix));
        }
        let bundle = opened.bundle()?;
        let contents = only_csv::read(&bundle)?;
        let (file, csv) = contents.csv().ok_or_else(|| {
            let cause = format!("the bundle {source} has no {CSV} that can be read");
            Failure::new(Exit::BadInput, cause, "run cpb check on it, which tells why")
        })?;
        let is_for_openshift = !bundle.annotations.openshift_versions.is_empty()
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

/// An image that a deployment runs is audited as that container, even if it is also a related one.
fn used_images(csv: &Csv, is_for_openshift: bool) -> Vec<UsedImage> {
    let (mut images, mut positions) = (Vec::<UsedImage>::new(), HashMap::new());
    let mut add = |reference: &str, line, run: Run| {
        let name = reference.trim().to_owned();
        // A value that the kubelet makes from other variables names no image yet.
        if name.is_empty() || name.contains("$(") {
            return;
        }
        let position = *positions.entry(name.clone()).or_insert(images.len());
        let is_in_deployment = run.names.is_some();
        match images.get_mut(position) {
            Some(known) if is_in_deployment => known.runs.push(run),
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
            variables.extend(spec.env.iter().filter(|env| env.name.starts_with("RELATED_IMAGE_")));
        }
    }
    for variable in variables {
        add(&variable.value, variable.line, Run::default());
    }
    for image in &csv.related_images {
        add(&image.reference, image.line, Run::default());
    }
    images
}
