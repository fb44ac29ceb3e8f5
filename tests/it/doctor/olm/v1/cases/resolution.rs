//! No catalog has a bundle for what the extension asks for.

use serde_json::json;

use super::Case;
use crate::doctor::olm::v1::extension::asking_for;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[("package", |extension| {
    extension.create_extension(asking_for(json!({"packageName": "pakage"})));
    extension.is_stuck_on("extension-not-installed", "pakage");
    // The name of the package is immutable.
    extension.delete("clusterextensions", "package");
    eventually(EACH_SECOND, || {
        extension.has("clusterextensions", "package", "/reason", "NotFound")
    });
    extension.install();
})];
