//! Overlays of several images, for which a layer that they share is read once.

use std::collections::BTreeMap;
use std::io;

use super::recording::Recording;
use super::tar;
use super::{ExpansionBudget, LayerFile, Layers, Overlay};
use crate::base::failure::Failure;
use crate::base::tree::{exit_for, fix_for};

/// Layers go by their digests. One is recorded only if it is due again, and only until then.
pub struct SharedLayers<F> {
    uses_left: BTreeMap<String, usize>,
    recorded: BTreeMap<String, Recording<F>>,
}

impl<F: Clone> SharedLayers<F> {
    /// `digests` has a layer once for each time that it is going to be used.
    pub fn expecting(digests: impl IntoIterator<Item = String>) -> Self {
        let mut uses_left = BTreeMap::new();
        digests.into_iter().for_each(|digest| *uses_left.entry(digest).or_default() += 1);
        Self { uses_left, recorded: BTreeMap::new() }
    }

    /// As [`Overlay::from_layers`]. `inspect` is not asked again about a shared layer's files.
    pub fn overlay(
        &mut self,
        layers: &dyn Layers,
        digests: &[String],
        inspect: &mut dyn FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Overlay<F>, Failure> {
        let overlay = self.stack(layers, digests, inspect);
        for digest in digests {
            match self.uses_left.get_mut(digest) {
                Some(uses) if *uses > 1 => *uses -= 1,
                _ => drop(self.recorded.remove(digest)),
            }
        }
        overlay
    }

    fn stack(
        &mut self,
        layers: &dyn Layers,
        digests: &[String],
        inspect: &mut dyn FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Overlay<F>, Failure> {
        let (mut overlay, budget) = (Overlay::default(), ExpansionBudget::default());
        for (layer, digest) in digests.iter().enumerate() {
            if let Some(recording) = self.recorded.get(digest) {
                recording.replay(&mut overlay).map_err(|error| {
                    let cause = format!("cannot apply layer {digest}: {error}");
                    Failure::new(exit_for(&error), cause, fix_for(&error))
                })?;
            } else {
                let is_due_again = self.uses_left.get(digest).is_some_and(|&uses| uses > 1);
                let mut recording = is_due_again.then(Recording::new);
                layers.stream(layer, &mut |stream| {
                    tar::walk(budget.expand(stream)?, &mut |member, content| {
                        let mut facts = None;
                        overlay.add(member, |bytes| {
                            let file = LayerFile { layer, member, bytes, content, on_disk: None };
                            Ok(facts.insert(inspect(file)?).clone())
                        })?;
                        if let Some(recording) = &mut recording {
                            recording.add(member, facts);
                        }
                        Ok(())
                    })
                })?;
                self.recorded.extend(recording.map(|recording| (digest.clone(), recording)));
            }
            overlay.next_layer();
        }
        Ok(overlay.finished())
    }
}
