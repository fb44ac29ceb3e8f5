//! An `olm.bundle`, and its properties.

use super::Embedded;
use super::blob::{BUNDLE, Blob, text};
use super::draft::Reference;
use crate::base::yaml::{self, Kind};
use crate::olm::catalog::Bundle;
use crate::olm::field::{Field, is_spelling_of};
use crate::olm::image_name;
use crate::olm::shown::{brief, shown};
use crate::olm::types::decode_base64;
use crate::olm::version::{self, Version};

const MAX_RELEASE_BYTES: usize = 20;

/// The properties that `opm` only decodes, with their types in the table.
const TYPES: [(&str, &str); 5] = [
    ("olm.channel", "ChannelProperty"),
    ("olm.csv.metadata", "CsvMetadata"),
    ("olm.gvk", "NativeApi"),
    ("olm.gvk.required", "NativeApi"),
    ("olm.package.required", "RequiredPackage"),
];

struct Reader<'r, 'b> {
    blob: &'r mut Blob<'b>,
    bundle: Bundle,
    release: String,
    has_package_property: bool,
    /// `None` after one that cannot be read, since the others are then not the whole bundle.
    objects: Option<Vec<(Vec<u8>, usize)>>,
}

pub fn read(blob: &mut Blob, root: &Field, on_embedded: &mut dyn FnMut(Embedded)) {
    let is_understood = blob.expect_type(root, "BundleBlob");
    let (name, image, properties) = (root.get("name"), root.get("image"), root.get("properties"));
    let has_package = blob.require_package(&root.get("package"));
    let has_name = blob.require(&name, "give it the name that its channels list");
    let mut bundle = Bundle::new(blob.keep(&name), None, blob.origin(&name));
    bundle.image = blob.keep(&image);
    check_image(blob, &image);
    for related in root.get("relatedImages").items() {
        check_image(blob, &related.get("image"));
    }

    let (release, objects) = (String::new(), Some(Vec::new()));
    let mut reader = Reader { blob, bundle, release, has_package_property: false, objects };
    for property in properties.items() {
        reader.property(&property, &name);
    }
    let Reader { bundle, release, has_package_property, objects, .. } = reader;
    if is_understood && !has_package_property {
        let fix = "add one, with the bundle's packageName and version";
        blob.invalid(&properties, "has none of the type olm.package", fix);
    }
    if is_understood && !bundle.has_objects {
        blob.require(&image, "write the image of the bundle");
    }

    let package = blob.report.package;
    if !has_name || !has_package {
        blob.report.flaws.doubt(package);
        return blob.drafts.other_images.push(bundle.image);
    }
    let draft = blob.drafts.package(package, &bundle.origin);
    if let Some((first, _)) = draft.bundles.get(&bundle.name) {
        let second = Reference { schema: BUNDLE, name: bundle.name, origin: bundle.origin };
        draft.repeated.push((second, first.origin.clone()));
        // Its name may be the one that a channel misses.
        blob.report.flaws.doubt(package);
        return blob.drafts.other_images.push(bundle.image);
    }
    if let Some(objects) = objects.filter(|objects| !objects.is_empty()) {
        on_embedded(Embedded { package, bundle: &bundle, objects });
    }
    draft.bundles.add(bundle.name.clone(), (bundle, release));
}

fn check_image(blob: &mut Blob, image: &Field) {
    if let Some(fix) = image_name::correction(image.text()) {
        let problem = format!("is {}, which is not an image's name", shown(image.value));
        blob.invalid(image, &problem, &fix);
    }
}

impl Reader<'_, '_> {
    fn property(&mut self, property: &Field, name: &Field) {
        let (blob, bundle) = (&mut *self.blob, &mut self.bundle);
        let (type_, value) = (property.get("type").text(), property.get("value"));
        bundle.has_objects |= type_ == "olm.bundle.object";
        // Null is a value.
        if !property.fields().any(|(key, _)| is_spelling_of(key, "value")) {
            if matches!(property.value.kind(), Kind::Map | Kind::Null) {
                blob.invalid(property, "has no value", "give it one, or remove the property");
            }
            self.has_package_property |= type_ == "olm.package";
            self.objects = None;
            return;
        }
        if let Some((_, go_type)) = TYPES.iter().find(|(known, _)| *known == type_) {
            blob.expect_type(&value, go_type);
        }
        match type_ {
            "olm.package" => self.package(&value, name),
            "olm.bundle.object" => self.object(&value, property),
            "olm.csv.metadata" => {
                let modes = value.get("installModes");
                let supported = modes.items().filter(|mode| mode.get("supported").is_true());
                let types = supported.map(|mode| blob.keep(&mode.get("type")));
                bundle.install_modes = Some(types.collect());
            }
            _ => {
                let origin = blob.origin(property);
                bundle.add_property(type_, &value, origin, &mut |field| blob.keep(field));
            }
        }
    }

    fn package(&mut self, value: &Field, name: &Field) {
        let is_understood = self.blob.expect_type(value, "PackageProperty");
        if std::mem::replace(&mut self.has_package_property, true) {
            let problem = "belongs to a second property of the type olm.package";
            return self.blob.invalid(value, problem, "keep only one");
        }
        if !is_understood {
            return;
        }
        let (package, stated) = (self.blob.report.package, value.get("packageName"));
        if !package.is_empty() && text(&stated) != package {
            let (found, own) = (shown(stated.value), brief(package));
            let problem = format!("is {found}, but the bundle's package is {own:?}");
            self.blob.invalid(&stated, &problem, "write the name of its package in both places");
            self.blob.report.flaws.doubt(package);
            self.blob.report.flaws.doubt(text(&stated));
        }
        self.version(&value.get("version"));
        let release = value.get("release");
        if !release.text().is_empty() {
            self.release(&release, name);
        }
    }

    fn version(&mut self, field: &Field) {
        let parsed = field.text().parse().ok();
        self.bundle.version = parsed.filter(|version: &Version| has_small_numbers(&version.pre));
        self.blob.drafts.count(field.text());
        if self.bundle.version.is_none() && matches!(field.value.kind(), Kind::String | Kind::Null)
        {
            let problem = format!("is {}, which is not a semantic version", shown(field.value));
            let fix = match version::parse_tolerantly(field.text()) {
                Some(meant) if has_small_numbers(&meant.pre) => {
                    format!("write {}", brief(&meant.to_string()))
                }
                _ => "write three numbers; anything further goes after a '-' or a '+'".to_owned(),
            };
            self.blob.invalid(field, &problem, &fix);
        }
    }

    fn release(&mut self, field: &Field, name: &Field) {
        self.release = self.blob.keep(field);
        let Self { blob, release, bundle, .. } = self;
        let is_valid = release.len() <= MAX_RELEASE_BYTES
            && semver::Prerelease::new(release).is_ok()
            && has_small_numbers(release);
        if !is_valid {
            let problem = format!("is {}, which is not a release", shown(field.value));
            let fix = "use up to 20 letters, digits, '-' and '.', with no leading zero in a number";
            return blob.invalid(field, &problem, fix);
        }
        let (Some(version), package) = (&bundle.version, blob.report.package) else { return };
        let expected = format!("{package}-v{version}-{release}");
        if !version.build.is_empty() {
            blob.invalid(field, "is set beside a version with a '+'", "keep one of the two");
        } else if bundle.name != expected && !bundle.name.is_empty() && !package.is_empty() {
            let problem = format!("is {}, though the bundle has a release", shown(name.value));
            let fix = format!("name it {}, in its channels too", brief(&expected));
            blob.invalid(name, &problem, &fix);
        }
    }

    fn object(&mut self, value: &Field, property: &Field) {
        let data = value.get("data");
        // The type takes as long to check as the data to decode, so it waits for a reason.
        let content = match data.value.as_str().and_then(decode_base64) {
            Some(content) if value.value.entries().len() == 1 => Some(content),
            decoded => {
                self.blob.expect_type(value, "BundleObject");
                let listed = data.items().map(|byte| byte.number() as u8);
                decoded.or((data.value.kind() == Kind::List).then(|| listed.collect()))
            }
        };
        match (content.filter(|content| self.is_yaml(content, &data)), &mut self.objects) {
            (Some(content), Some(objects)) => {
                objects.push((content, self.blob.place.lines_above + property.value.line()));
            }
            _ => self.objects = None,
        }
    }

    /// `opm` takes whatever starts with a brace for JSON, and does not look further.
    fn is_yaml(&mut self, content: &[u8], data: &Field) -> bool {
        if content.trim_ascii_start().starts_with(b"{") {
            return true;
        }
        let Err(error) = yaml::parse(content) else { return true };
        if error.is_past_limit {
            self.blob.report.flaws.past_limit(&self.blob.origin(data), &error.message);
        } else {
            let problem = format!("holds neither JSON nor YAML: on its {error}");
            self.blob.invalid(data, &problem, "render the bundle again with `opm render`");
        }
        false
    }
}

/// Go keeps each number of a pre-release in 64 bits.
fn has_small_numbers(identifiers: &str) -> bool {
    let is_number =
        |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    identifiers.split('.').filter(is_number).all(|number| number.parse::<u64>().is_ok())
}
