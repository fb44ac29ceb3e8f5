//! Which image of a layout or an archive is meant.

use super::{Error, Reference};
use crate::base::limits::INDEX_ENTRIES;

/// One entry of its list.
pub struct Candidate<'c> {
    pub position: usize,
    /// The fullest first.
    pub names: Vec<&'c str>,
    /// Whether it may be meant where no name is given.
    pub is_obvious: bool,
}

impl Candidate<'_> {
    /// `@0` is the first entry, as for skopeo, and `app` is `docker.io/library/app:latest`.
    fn is_called(&self, wanted: &str) -> bool {
        let reference = wanted.parse::<Reference>().ok();
        // A bare tag such as `v1` would pass for a repository's name.
        let is_same = |name: &str| name.contains(':') && name.parse().ok() == reference;
        wanted.strip_prefix('@').is_some_and(|number| number.parse() == Ok(self.position))
            || self.names.iter().any(|name| *name == wanted || reference.is_some() && is_same(name))
    }

    fn label(&self) -> String {
        self.names.first().map_or_else(|| format!("@{}", self.position), ToString::to_string)
    }
}

/// The positions of the entries that are meant. They have to make up one image.
pub fn choose(
    candidates: &[Candidate],
    wanted: Option<&str>,
    are_one_image: impl Fn(usize, usize) -> bool,
) -> Result<Vec<usize>, Error> {
    let is_meant = |it: &&Candidate| wanted.map_or(it.is_obvious, |name| it.is_called(name));
    let meant: Vec<_> = candidates.iter().filter(is_meant).collect();
    if let Some(wanted) = wanted.filter(|_| meant.is_empty()) {
        let mut known: Vec<_> = candidates.iter().map(Candidate::label).collect();
        known.dedup();
        return Err(Error::NoSuchTag { wanted: wanted.to_owned(), known });
    }
    // A longer list is refused later, whatever it holds.
    let compared = &meant[..meant.len().min(INDEX_ENTRIES)];
    let agrees =
        |one: &&Candidate| compared.iter().all(|it| are_one_image(one.position, it.position));
    if compared.iter().all(agrees) {
        return Ok(meant.iter().map(|it| it.position).collect());
    }
    let mut labels: Vec<_> = meant.iter().map(|it| it.label()).collect();
    labels.dedup();
    if labels.len() == 1 {
        labels = meant.iter().map(|it| format!("@{}", it.position)).collect();
    }
    Err(Error::SeveralImages(labels))
}
