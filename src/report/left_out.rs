//! The finding for a path that the search for bundles skipped.

use std::path::Path;

use super::Finding;
use super::codes::check::LEFT_OUT;
use crate::olm::bundle::LeftOut;

pub fn finding<Facts: Default>(path: &Path, reason: LeftOut) -> Finding<Facts> {
    const NAME_IT: &str = "if it is meant too, name it as a SOURCE";
    let (why, fix) = match reason {
        LeftOut::Hidden => ("it is hidden, or in a hidden folder", NAME_IT),
        LeftOut::InsideBundle => ("it lies inside another bundle", NAME_IT),
        LeftOut::NoMetadata => (
            "it has a ClusterServiceVersion in manifests/, but no metadata/",
            "if it is meant as a bundle, give it metadata/annotations.yaml",
        ),
        LeftOut::DanglingLink => ("it is a dangling link", "correct or remove the link"),
        LeftOut::LinkUpwards => ("it is a link to a parent of the folder that was named", NAME_IT),
    };
    LEFT_OUT.finding(format_args!("{} was left out: {why}", path.display()), fix).at(path, None)
}
