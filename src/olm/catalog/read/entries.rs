//! Each entry of a channel needs its bundle, and each bundle an entry.

use super::draft::{Draft, Named};
use super::flaws::Reporter;
use crate::base::text::{listed, most_similar};
use crate::olm::catalog::Origin;
use crate::olm::shown::brief;

/// A name that entries have, and no bundle.
struct Absent {
    name: String,
    /// That of the first entry.
    origin: Origin,
    /// Places among the package's channels.
    channels: Vec<usize>,
}

pub fn match_with_bundles(draft: &mut Draft, report: &mut Reporter) {
    let mut is_listed = vec![false; draft.bundles.items.len()];
    let mut absent = Named::default();
    for (channel_place, (channel, _)) in draft.channels.items.iter_mut().enumerate() {
        for entry in &channel.entries {
            if let Some(place) = draft.bundles.place(&entry.name) {
                is_listed[place] = true;
                continue;
            }
            channel.is_valid = false;
            let place = absent.place(&entry.name).unwrap_or_else(|| {
                let (name, origin) = (brief(&entry.name), entry.origin.clone());
                absent.add(entry.name.clone(), Absent { name, origin, channels: Vec::new() })
            });
            absent.items[place].channels.push(channel_place);
        }
    }
    let bundles = draft.bundles.items.iter().zip(is_listed);
    let mut unlisted: Vec<_> =
        bundles.filter(|(_, is_listed)| !is_listed).map(|((bundle, _), _)| bundle).collect();

    for Absent { name, origin, channels } in &absent.items {
        let channel_name = |&place: &usize| brief(&draft.channels.items[place].0.name);
        let mut message = format!("the entry {name} has no olm.bundle");
        if channels.len() > 1 {
            message +=
                &format!(", in the channels {}", listed(channels.iter().map(channel_name), 5));
        }
        let mut fix = "add the blob that `opm render` makes of the bundle's image, or remove the \
                       entry if it was never published"
            .to_owned();
        let channel = channel_name(&channels[0]);
        // One slip in a name leaves both without the other, and the edges to it astray.
        if let ([_], [bundle]) = (&absent.items[..], &unlisted[..])
            && let Some(other) = most_similar(name, [brief(&bundle.name).as_str()])
        {
            message += &format!(", and the bundle {other} is in no channel");
            fix = format!(
                "if they are one bundle, name them alike; otherwise list {other}, and {fix}"
            );
            unlisted.clear();
            for &place in channels {
                draft.channels.items[place].1 = false;
            }
        }
        report.flaws.about(report.package, &channel).missing(origin, &message, &fix);
    }
    for bundle in unlisted {
        let message = format!("the bundle {} is in no channel", brief(&bundle.name));
        let fix = "add an entry for it to a channel, or remove its blob if it was never published";
        report.missing(&bundle.origin, &message, fix);
    }
}
