//! The ConfigMap that OLM makes for a bundle.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Object, PACKAGE_ANNOTATION, is_hashed};
use crate::base::credentials::masked;
use crate::olm::configmap::SOURCE_IMAGE;
use crate::olm::last_failure::LastFailure;

#[derive(Debug)]
pub struct ConfigMap {
    pub id: Id,
    pub created: Option<SystemTime>,
    pub catalog: Option<String>,
    /// Set once a bundle is stored in it, as is the image.
    pub package: Option<String>,
    pub bundle_image: Option<String>,
    pub last_failure: Option<LastFailure>,
}

impl Object for ConfigMap {
    fn from_json(configmap: &Json) -> Option<Self> {
        let id = Id::from_metadata(configmap);
        let owner = configmap.entry("/metadata/ownerReferences", "kind", "CatalogSource");
        let last_failure = Self::last_failure(configmap);
        if !is_hashed(&id.name) && owner.is_none() && last_failure.is_none() {
            return None;
        }
        Some(Self {
            id,
            created: configmap.created(),
            catalog: owner.and_then(|owner| owner.optional("/name")),
            package: configmap.annotation(PACKAGE_ANNOTATION),
            bundle_image: configmap.annotation(SOURCE_IMAGE),
            last_failure,
        })
    }
}

impl ConfigMap {
    /// Masked field by field: masking the annotation's text could break its JSON.
    pub fn last_failure(configmap: &Json) -> Option<LastFailure> {
        let failure = LastFailure::from_configmap(configmap)?;
        Some(LastFailure {
            message: masked(&failure.message).into_owned(),
            bundle_image: failure.bundle_image.map(|image| masked(&image).into_owned()),
            ..failure
        })
    }
}
