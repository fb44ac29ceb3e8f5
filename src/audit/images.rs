//! The images of all sources. Each is listed once and read once, however often it is named.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::bundle_image::{CachedImage, has_bundle_label};
use super::inventory::Inspector;
use super::platform::{arch_of, disagree, is_linux};
use super::start::Container;
use super::subject::{Run, Subject};
use super::{Context, Finding, Gathered, Resolved, Wanted};
use crate::base::elf::Arch;
use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use crate::image::layers::SharedLayers;
use crate::image::oci::{self, Image, Listing, Platform, Reference, Settings};
use crate::report::codes::audit as codes;

#[derive(Default)]
pub struct Images {
    /// `None` for one that could not be listed, and is not asked for again.
    by_name: BTreeMap<String, Option<NamedImage>>,
}

/// All that a name stands for: an index, or a lone image.
pub struct NamedImage {
    name: String,
    listing: Listing,
    pub variants: Vec<Variant>,
    /// It has nothing that a node runs, as a chart or a bundle has not.
    pub is_data: bool,
    is_source: bool,
}

/// One platform's image.
#[derive(Default)]
pub struct Variant {
    /// What the index says, by which a node chooses.
    pub platform: Platform,
    /// Its config states another platform.
    pub is_mislabelled: bool,
    pub state: State,
    pub runs: Vec<Run>,
    entry: usize,
    /// Its layers are still to be read.
    due: Option<(Arch, Box<CachedImage>)>,
}

#[derive(Default)]
pub enum State {
    /// Nothing has asked for it.
    #[default]
    Listed,
    /// Its manifest and its config have been read.
    Fetched,
    /// Its layers too. These containers do not start.
    Examined(Vec<Container>),
    Unreadable,
}

/// A name in a bundle or a catalog is always a registry's, never a path on this machine.
pub fn list_registry(name: &str, settings: &Settings) -> Result<Listing, Failure> {
    let reference = name.parse::<Reference>().map_err(|error| {
        let cause = format!("{name} is not an image reference: {error}");
        Failure::new(Exit::BadInput, cause, "write REGISTRY/REPOSITORY:TAG, or a digest")
    })?;
    Listing::from_registry(name, &reference, settings)
}

impl Images {
    pub fn get(&self, name: &str) -> Option<&NamedImage> {
        self.by_name.get(name)?.as_ref()
    }

    /// An image that cannot be listed is an error the first time, and `None` after that.
    pub fn get_or_list(
        &mut self,
        name: &str,
        settings: &Settings,
    ) -> Result<Option<&mut NamedImage>, Failure> {
        let is_new = !self.by_name.contains_key(name);
        let image = self.by_name.entry(name.to_owned()).or_default();
        if is_new {
            *image = Some(NamedImage::new(name, list_registry(name, settings)?)?);
        }
        Ok(image.as_mut())
    }

    /// Adds an image that the command line names.
    pub fn add(
        &mut self,
        name: &str,
        listing: Listing,
        context: Context,
    ) -> Result<Gathered, Failure> {
        let mut image = match self.by_name.remove(name).flatten() {
            Some(known) => known,
            None => NamedImage::new(name, listing)?,
        };
        image.is_source = true;
        let (wanted, runs) = (&context.options.platforms, Run::from_options(context.options));
        let mut findings = image.request(wanted, &runs, context)?;
        if image.variants.is_empty() {
            return Err(image.listing.failure(oci::Error::NoImage));
        }
        for absent in wanted.iter().filter(|wanted| !image.has(wanted)) {
            let platform = absent.platform();
            findings.push(context.attribute(missing(&platform, &image), name, &platform));
        }
        self.by_name.insert(name.to_owned(), Some(image));
        Ok(Gathered { findings, ..Gathered::default() })
    }

    /// Reads the layers of every image that was requested, each blob once.
    pub fn examine(&mut self, context: Context) -> Result<Gathered, Failure> {
        // Images on one base follow the first of them, so that few layers are kept at a time.
        let (mut queue, mut ranks) = (Vec::new(), HashMap::new());
        for NamedImage { name, variants, .. } in self.by_name.values_mut().flatten() {
            for variant in variants {
                let Some((arch, cached)) = variant.due.take() else { continue };
                let next_rank = ranks.len();
                let rank = *ranks.entry(cached.digests.first().cloned()).or_insert(next_rank);
                queue.push((rank, name.as_str(), variant, arch, cached));
            }
        }
        queue.sort_by_key(|&(rank, ..)| rank);

        let digests = queue.iter().flat_map(|(.., cached)| cached.digests.clone());
        let mut layers = SharedLayers::expecting(digests);
        let (mut inspector, mut gathered) = (Inspector::default(), Gathered::default());
        for (_, name, variant, arch, cached) in queue {
            let files = layers.overlay(&*cached, &cached.digests, &mut inspector.for_next_image());
            let examination = files.and_then(|files| {
                let (platform, image) = (variant.platform.clone(), Some(&cached.image));
                let allowed = &context.options.allowed;
                let subject = Subject { files: &files, platform, arch, image, allowed };
                subject.examine(name, &variant.runs, context)
            });
            variant.state = match examination {
                Ok((more, failing)) => {
                    gathered.extend(more);
                    State::Examined(failing)
                }
                Err(failure) => {
                    gathered.findings.push(context.recover(name, failure)?);
                    State::Unreadable
                }
            };
        }
        Ok(gathered)
    }

    pub fn resolved(&self) -> Vec<Resolved> {
        let resolve = |image: &NamedImage| Resolved {
            image: image.name.clone(),
            digest: image.digest(),
            platforms: image.platforms().map(Platform::to_string).collect(),
            is_source: image.is_source,
        };
        self.by_name.values().flatten().map(resolve).collect()
    }
}

impl NamedImage {
    /// A config is fetched only where no index states the platform.
    fn new(name: &str, listing: Listing) -> Result<Self, Failure> {
        let (mut variants, mut is_bundle) = (Vec::new(), false);
        for (entry, listed) in listing.entries.iter().enumerate() {
            let platform = match &listed.platform {
                _ if !listed.may_be_image() => continue,
                Some(stated) => stated.clone(),
                None => {
                    let Some(image) = listing.image(listed)? else { continue };
                    is_bundle |= has_bundle_label(&image);
                    image.config.platform()
                }
            };
            variants.push(Variant { platform, entry, ..Variant::default() });
        }
        let is_data = is_bundle || variants.is_empty();
        Ok(Self { name: name.to_owned(), listing, variants, is_data, is_source: false })
    }

    pub fn digest(&self) -> Option<String> {
        self.listing.digest.as_ref().map(ToString::to_string)
    }

    pub fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.variants.iter().map(|variant| &variant.platform)
    }

    pub fn has(&self, wanted: &Wanted) -> bool {
        self.platforms().any(|platform| wanted.matches(platform))
    }

    pub fn platform_list(&self) -> String {
        if self.variants.is_empty() { "none".into() } else { listed(self.platforms(), 12) }
    }

    /// Asks for `runs` on the `wanted` platforms, or with none on all. It fetches their configs,
    /// and leaves their layers to [`Images::examine`].
    pub fn request(
        &mut self,
        wanted: &[Wanted],
        runs: &[Run],
        context: Context,
    ) -> Result<Vec<Finding>, Failure> {
        let (name, mut findings) = (&self.name, Vec::new());
        for mut variant in mem::take(&mut self.variants) {
            if wanted.is_empty() || wanted.iter().any(|one| one.matches(&variant.platform)) {
                if matches!(variant.state, State::Listed) {
                    match self.listing.image(&self.listing.entries[variant.entry]) {
                        // The entry is an artifact after all, and is dropped.
                        Ok(None) => continue,
                        Ok(Some(image)) => findings.extend(variant.accept(name, image, context)),
                        Err(failure) => {
                            variant.state = State::Unreadable;
                            findings.push(context.recover(name, failure)?);
                        }
                    }
                }
                for run in runs {
                    if !variant.has_run(&run.container) {
                        variant.runs.push(run.clone());
                    }
                }
            }
            self.variants.push(variant);
        }
        Ok(findings)
    }
}

impl Variant {
    pub fn has_run(&self, container: &Container) -> bool {
        self.runs.iter().any(|run| run.container == *container)
    }

    /// Takes the image that the index's entry led to.
    fn accept(&mut self, name: &str, image: Image, context: Context) -> Vec<Finding> {
        let (platform, configured) = (&self.platform, image.config.platform());
        self.state = State::Fetched;
        self.is_mislabelled = disagree(platform, &configured);
        let mut findings = Vec::new();
        if self.is_mislabelled {
            findings.push(context.attribute(mislabelled(platform, &configured), name, platform));
        }
        match arch_of(platform) {
            _ if context.options.manifests_only => {}
            Some(arch) => self.due = Some((arch, Box::new(context.blobs.attach(image)))),
            None => findings.push(context.attribute(unsupported(platform), name, platform)),
        }
        findings
    }
}

fn missing(platform: &Platform, image: &NamedImage) -> Finding {
    let message = format!("there is no image for {platform}, only for {}", image.platform_list());
    let fix = format!(
        "build one with --platform {platform} and add it to the index, or use an image that has it"
    );
    codes::MISSING_PLATFORM.finding(message, fix)
}

fn mislabelled(listed: &Platform, configured: &Platform) -> Finding {
    let message = format!("the index lists an image as {listed}, but its config says {configured}");
    let fix = format!("build that image with --platform {listed}, and make the index again");
    codes::PLATFORM_MISMATCH.finding(message, fix)
}

fn unsupported(platform: &Platform) -> Finding {
    if !is_linux(platform) {
        let message = format!("{platform} was not examined, as it is not Linux");
        return codes::NOT_LINUX.finding(message, "none is needed; --platform leaves it out");
    }
    let message = format!("{platform} was not examined, as cpb does not know that architecture");
    let fix = "if the name is a mistake, build the image with --platform linux/ARCH";
    codes::UNKNOWN_ARCHITECTURE.finding(message, fix)
}
