//! The images of all sources, each listed once however often it is named.

use std::collections::BTreeMap;
use std::mem;

use super::bundle_image::{Held, has_bundle_label};
use super::platform::{arch_of, disagree, is_linux};
use super::subject::Run;
use super::{Audit, Finding, Resolved, Wanted};
use crate::base::failure::Failure;
use crate::base::text::listed;
use crate::image::oci::{self, Image, Listing, Platform};
use crate::report::codes::audit as codes;

/// By name. `None` for one that could not be listed.
#[derive(Default)]
pub struct Images(pub BTreeMap<String, Option<Named>>);

pub struct Named {
    pub listing: Listing,
    pub variants: Vec<Variant>,
    /// It has nothing that a node runs, as a chart or a bundle has not.
    pub is_data: bool,
    is_source: bool,
}

/// One platform's image.
pub struct Variant {
    /// What the index says, by which a node chooses.
    pub platform: Platform,
    entry: usize,
    pub state: State,
    pub runs: Vec<Run>,
}

pub enum State {
    /// Nothing has asked for it.
    Listed,
    /// Its manifest and its config are there.
    Fetched,
    Mislabelled,
    Due(Box<Held>),
    Examined,
    Unread,
}

impl Images {
    pub fn resolved(&self) -> Vec<Resolved> {
        let listed = self.0.iter().filter_map(|(name, named)| Some((name, named.as_ref()?)));
        let resolved = listed.map(|(name, named)| Resolved {
            image: name.clone(),
            digest: named.listing.digest.as_ref().map(ToString::to_string),
            platforms: named.variants.iter().map(|it| it.platform.to_string()).collect(),
            is_source: named.is_source,
        });
        resolved.collect()
    }
}

impl Named {
    /// A config is fetched only where no index states the platform.
    pub fn new(listing: Listing) -> Result<Self, Failure> {
        let (mut variants, mut is_bundle) = (Vec::new(), false);
        for (entry, listed) in listing.entries.iter().enumerate().filter(|it| it.1.may_be_image()) {
            let platform = match &listed.platform {
                Some(stated) => stated.clone(),
                None => {
                    let Some(image) = listing.image(listed)? else { continue };
                    is_bundle |= has_bundle_label(&image);
                    image.config.platform()
                }
            };
            variants.push(Variant { platform, entry, state: State::Listed, runs: Vec::new() });
        }
        Ok(Self { is_data: is_bundle || variants.is_empty(), listing, variants, is_source: false })
    }

    pub fn platforms(&self) -> String {
        if self.variants.is_empty() {
            "none".into()
        } else {
            listed(self.variants.iter().map(|it| &it.platform), 12)
        }
    }
}

impl Audit<'_> {
    pub fn add_image_source(&mut self, name: &str, listing: Listing) -> Result<(), Failure> {
        let mut named = match self.images.0.remove(name).flatten() {
            Some(known) => known,
            None => Named::new(listing)?,
        };
        named.is_source = true;
        let wanted = &self.options.platforms;
        self.plan(name, &mut named, wanted, &self.runs_of_source())?;
        if named.variants.is_empty() {
            return Err(named.listing.failure(oci::Error::NoImage));
        }
        for absent in
            wanted.iter().filter(|one| !named.variants.iter().any(|it| one.is(&it.platform)))
        {
            let (platform, present) = (absent.platform(), named.platforms());
            let message = format!("there is no image for {platform}, only for {present}");
            let fix = format!(
                "build one with --platform {platform} and add it to the index, or use an image that has it"
            );
            self.add(name, &platform, codes::MISSING_PLATFORM.finding(message, fix));
        }
        self.images.0.insert(name.to_owned(), Some(named));
        Ok(())
    }

    /// Fetches the configs of the `wanted` platforms, or with none of all, and notes their `runs`.
    pub fn plan(
        &mut self,
        name: &str,
        named: &mut Named,
        wanted: &[Wanted],
        runs: &[Run],
    ) -> Result<(), Failure> {
        for mut variant in mem::take(&mut named.variants) {
            if wanted.is_empty() || wanted.iter().any(|one| one.is(&variant.platform)) {
                if matches!(variant.state, State::Listed) {
                    variant.state = match named.listing.image(&named.listing.entries[variant.entry])
                    {
                        Ok(None) => continue,
                        Ok(Some(image)) => self.admit(name, &variant.platform, image),
                        Err(failure) => {
                            self.go_on_without(name, failure).map(|()| State::Unread)?
                        }
                    };
                }
                for run in runs {
                    if variant.runs.iter().all(|known| known.container != run.container) {
                        variant.runs.push(run.clone());
                    }
                }
            }
            named.variants.push(variant);
        }
        Ok(())
    }

    fn admit(&mut self, name: &str, platform: &Platform, image: Image) -> State {
        let configured = image.config.platform();
        let is_mislabelled = disagree(platform, &configured);
        if is_mislabelled {
            let message =
                format!("the index lists an image as {platform}, but its config says {configured}");
            let fix =
                format!("build that image with --platform {platform}, and make the index again");
            self.add(name, platform, codes::PLATFORM_MISMATCH.finding(message, fix));
        }
        match arch_of(platform) {
            _ if self.options.manifests_only => {}
            Some(_) => return State::Due(Box::new(self.bundle_layers.with(image))),
            None => self.add(name, platform, unexamined(platform)),
        }
        if is_mislabelled { State::Mislabelled } else { State::Fetched }
    }
}

fn unexamined(platform: &Platform) -> Finding {
    if is_linux(platform) {
        codes::UNKNOWN_ARCHITECTURE.finding(
            format_args!("{platform} was not examined, as cpb does not know that architecture"),
            "if the name is a mistake, build the image with --platform linux/ARCH",
        )
    } else {
        codes::NOT_LINUX.finding(
            format_args!("{platform} was not examined, as it is not Linux"),
            "none is needed; --platform leaves it out",
        )
    }
}
