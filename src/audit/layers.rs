//! Reads the layers of every image that is due, each blob once.

use std::collections::HashMap;
use std::mem;

use super::bundle_image::Held;
use super::images::{State, Variant};
use super::inventory::Remembered;
use super::platform::{arch_of, disagree};
use super::{Audit, Subject};
use crate::base::failure::Failure;
use crate::image::layers::SharedLayers;

struct Due<'d> {
    name: &'d str,
    variant: &'d mut Variant,
    held: Box<Held>,
    digests: Vec<String>,
}

impl Audit<'_> {
    pub fn examine_images(&mut self) -> Result<(), Failure> {
        let mut images = mem::take(&mut self.images);
        let mut all = Vec::new();
        for (name, named) in &mut images.0 {
            for variant in named.iter_mut().flat_map(|named| &mut named.variants) {
                match mem::replace(&mut variant.state, State::Examined) {
                    State::Due(held) => {
                        let digests = held.image.layers.iter().map(|it| it.digest.to_string());
                        all.push(Due { name, variant, digests: digests.collect(), held });
                    }
                    other => variant.state = other,
                }
            }
        }
        let mut shared = SharedLayers::expecting(all.iter().flat_map(|due| due.digests.clone()));
        for mut due in by_base(all) {
            if let Err(failure) = self.examine_image(&mut due, &mut shared) {
                due.variant.state = State::Unread;
                self.go_on_without(due.name, failure)?;
            }
        }
        self.images = images;
        Ok(())
    }

    fn examine_image(
        &mut self,
        due: &mut Due,
        shared: &mut SharedLayers<Remembered>,
    ) -> Result<(), Failure> {
        let Due { name, variant, held, digests } = due;
        let Some(arch) = arch_of(&variant.platform) else { return Ok(()) };
        if disagree(&variant.platform, &held.image.config.platform()) {
            variant.state = State::Mislabelled;
        }
        let files = &shared.overlay(&**held, digests, &mut self.inspector.for_next_image())?;
        let (platform, allowed) = (variant.platform.clone(), &self.options.allowed);
        let subject = Subject { files, platform, arch, image: Some(&held.image), allowed };
        self.examine(name, &subject, &mut variant.runs)
    }
}

/// Images on one base follow the first of them, so that few layers have to be kept at a time.
fn by_base(all: Vec<Due>) -> impl Iterator<Item = Due> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for due in all {
        let base = due.digests.first().cloned().unwrap_or_default();
        let position = *positions.entry(base).or_insert(groups.len());
        groups.resize_with(positions.len(), Vec::new);
        groups[position].push(due);
    }
    groups.into_iter().flatten()
}
