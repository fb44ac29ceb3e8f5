//! The ConfigMap that OLM makes for a bundle.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Fields, Id, PACKAGE_ANNOTATION, is_hashed};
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

/// An error that `check` finds in a stored bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Flaw {
    pub code: String,
    pub message: String,
    pub file: Option<String>,
}

impl ConfigMap {
    /// `None` for one that is not a bundle's.
    pub fn of(configmap: &Json) -> Option<Self> {
        let id = Id::of(configmap);
        let owner = configmap.entry("/metadata/ownerReferences", "kind", "CatalogSource");
        let last_failure = Self::last_failure(configmap);
        (is_hashed(&id.name) || owner.is_some() || last_failure.is_some()).then(|| Self {
            id,
            created: configmap.time("/metadata/creationTimestamp"),
            catalog: owner.and_then(|owner| owner.optional("/name")),
            package: configmap.annotation(PACKAGE_ANNOTATION),
            bundle_image: configmap.annotation(SOURCE_IMAGE),
            last_failure,
        })
    }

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

impl Flaw {
    pub fn masked(self) -> Self {
        Self { message: masked(&self.message).into_owned(), ..self }
    }
}
