//! Reads what decides an upgrade, which is far less than what explains an install.

use std::time::SystemTime;

use super::{Home, LiveReader, OLM_ITSELF, USUAL_NAMESPACES};
use crate::base::failure::Failure;
use crate::cluster::kinds::Kind;
use crate::cluster::query::Query;

impl LiveReader<'_> {
    pub fn read_versions(&mut self, home: Home) -> Result<(), Failure> {
        let (own, mut near) = self.read_subscriptions(home)?;
        near.extend(USUAL_NAMESPACES.map(str::to_owned));
        let chosen = self.snapshot.coverage.choice.namespace.clone();
        for query in [Query::all(Kind::InstallPlan), Query::all(Kind::OperatorGroup)] {
            match chosen {
                Some(_) => self.list_in(query, &own)?,
                None => self.list_everywhere(query, &own)?,
            }
        }
        // Even for one namespace: an operator in any other may share its CRDs.
        self.list_everywhere(Query::all(Kind::ClusterServiceVersion), &own)?;
        for query in [
            Query::all(Kind::CatalogSource),
            Query::by_rare_labels(Kind::Pod, "olm.catalogSource"),
            Query::by_rare_labels(Kind::Deployment, OLM_ITSELF),
        ] {
            self.list_everywhere(query, &near)?;
        }
        self.read_extensions(&own)?;
        self.snapshot.coverage.read_at = Some(SystemTime::now());
        chosen.map_or(Ok(()), |name| self.require_namespace(&name))
    }
}
