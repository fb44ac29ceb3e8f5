//! What an upgrade does to the CRDs of the old bundle.

use super::Upgrade;
use crate::check::findings::Finding;
use crate::olm::crd::Crd;
use crate::report::codes::check as codes;

pub fn check(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    for (file, crd) in &upgrade.new.crds {
        findings.extend(dropped_version(upgrade, crd).map(|finding| finding.in_file(file)));
    }
}

fn dropped_version<'u>(upgrade: &Upgrade<'u>, crd: &'u Crd) -> Option<Finding> {
    let mut stored = upgrade.stored.of(&crd.name);
    let (version, _) = stored.find(|(version, _)| crd.version(version).is_none())?;
    let message = format!(
        "an upgrade from {} fails: it stores {} as {version}, which this CRD drops",
        upgrade.old.name, crd.name
    );
    let fix = format!("keep {version} in spec.versions until a release has migrated its objects");
    Some(crd.versions_place.finding(codes::UPGRADE_DROPS_VERSION, message, fix))
}
