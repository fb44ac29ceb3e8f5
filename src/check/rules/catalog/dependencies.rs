//! Dependencies that no bundle of the catalog meets, as classic OLM's resolver looks for them.

use std::collections::{BTreeMap, HashMap};

use crate::base::limits;
use crate::base::text::listed;
use crate::check::findings::{Finding, Subject, brief};
use crate::check::rules::package::VERSIONS_SHOWN;
use crate::olm::catalog::{Api, Bundle, Catalog, Origin, Package, Requirement};
use crate::olm::graph::Graph;
use crate::olm::target::Olm;
use crate::olm::version::{Range, Version};
use crate::report::codes::check as codes;

/// Tells whether all could be judged.
pub fn check(catalog: &Catalog, findings: &mut Vec<Finding>) -> bool {
    let mut bundles = catalog.packages.iter().flat_map(|package| &package.bundles);
    if bundles.all(|bundle| bundle.requirements.is_empty()) {
        return true;
    }
    let offers: Vec<_> = catalog.packages.iter().map(Offer::new).collect();
    let mut resolver = Resolver::new(&offers);
    for offer in &offers {
        // By what is required, whatever its version. The newest bundle comes first.
        let mut unmet: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for &bundle in offer.bundles.iter().rev() {
            for (requirement, origin) in &bundle.requirements {
                if !resolver.may_meet(requirement, offer.package, bundle) {
                    let key = match requirement {
                        Requirement::Package { name, .. } => name.clone(),
                        other => other.to_string(),
                    };
                    unmet.entry(key).or_default().push((bundle, requirement, origin));
                }
            }
        }
        findings.extend(unmet.values().map(|unmet| resolver.finding(offer.package, unmet)));
    }
    resolver.has_judged_all
}

/// What the resolver may install of a package: not what is skipped, or prohibited.
struct Offer<'c> {
    package: &'c Package,
    /// These two are sorted by version.
    bundles: Vec<&'c Bundle>,
    versions: Vec<&'c Version>,
}

impl<'c> Offer<'c> {
    fn new(package: &'c Package) -> Self {
        let mut bundles = Vec::new();
        for channel in &package.channels {
            let Some(graph) = Graph::new(package, channel, Olm::Classic, &[]) else { continue };
            let offered = graph.nodes.iter().filter(|node| node.is_offered || !channel.is_valid);
            bundles.extend(offered.map(|node| node.bundle));
        }
        bundles.sort_by_key(|bundle| &bundle.version);
        bundles.dedup_by_key(|bundle| &bundle.name);
        let versions = bundles.iter().filter_map(|bundle| bundle.version.as_ref()).collect();
        Self { package, bundles, versions }
    }
}

struct Resolver<'o> {
    /// Sorted by the package's name.
    offers: &'o [Offer<'o>],
    /// The packages that provide each.
    providers: HashMap<&'o Api, Vec<&'o str>>,
    /// The comparisons that are left for the requirements which no index answers.
    steps: usize,
    has_judged_all: bool,
}

impl<'o> Resolver<'o> {
    fn new(offers: &'o [Offer]) -> Self {
        let mut providers: HashMap<_, Vec<&str>> = HashMap::new();
        for Offer { package, bundles, .. } in offers {
            for api in bundles.iter().flat_map(|bundle| &bundle.apis) {
                let packages = providers.entry(api).or_default();
                if packages.last() != Some(&&*package.name) {
                    packages.push(&package.name);
                }
            }
        }
        Self { offers, providers, steps: limits::MAX_CONSTRAINT_STEPS, has_judged_all: true }
    }

    fn offer(&self, name: &str) -> Option<&'o Offer<'o>> {
        let found = self.offers.binary_search_by(|offer| offer.package.name.as_str().cmp(name));
        found.ok().map(|index| &self.offers[index])
    }

    /// A bundle may meet its own requirement, but no other version is installed beside it.
    fn may_meet(&mut self, requirement: &Requirement, package: &Package, bundle: &Bundle) -> bool {
        let own = self.meets(requirement, package, bundle);
        if own == Some(true) {
            return true;
        }
        match requirement {
            Requirement::Package { name, range } => {
                let offer = self.offer(name).filter(|_| *name != package.name);
                let (Some(offer), Some(range)) = (offer, Range::parse(range)) else { return false };
                !range.spans(&offer.versions).is_empty()
            }
            Requirement::Api(api) => {
                let mut providers = self.providers.get(api).into_iter().flatten();
                providers.any(|name| *name != package.name)
            }
            _ => {
                let mut is_known = own.is_some();
                for other in self.offers.iter().filter(|other| other.package.name != package.name) {
                    for candidate in &other.bundles {
                        match self.meets(requirement, other.package, candidate) {
                            Some(true) => return true,
                            Some(false) => {}
                            None => is_known = false,
                        }
                    }
                    if !is_known {
                        break;
                    }
                }
                self.has_judged_all &= is_known;
                !is_known
            }
        }
    }

    /// `None` if only the resolver can tell.
    fn meets(
        &mut self,
        requirement: &Requirement,
        package: &Package,
        bundle: &Bundle,
    ) -> Option<bool> {
        self.steps = self.steps.checked_sub(bundle.cost(requirement))?;
        bundle.meets(requirement, &package.name)
    }

    /// `unmet` is not empty.
    fn finding(&self, package: &Package, unmet: &[(&Bundle, &Requirement, &Origin)]) -> Finding {
        let (_, requirement, origin) = unmet[0];
        let versions = unmet.iter().filter_map(|(bundle, ..)| bundle.version.as_ref());
        let mut versions: Vec<_> = versions.map(ToString::to_string).collect();
        versions.dedup();
        let offer = match requirement {
            Requirement::Package { name, .. } => self.offer(name),
            _ => None,
        };
        let lack = match offer {
            Some(offer) if !offer.versions.is_empty() => {
                let offered = listed(offer.versions.iter().rev(), VERSIONS_SHOWN);
                format!("but this catalog offers only {}", brief(&offered))
            }
            _ => "which this catalog does not offer".to_owned(),
        };
        let name = brief(&package.name);
        let newest = brief(versions.first().map_or("", String::as_str));
        let mut message = format!("{name} {newest} requires {requirement}, {lack}");
        if let [_, older @ ..] = &versions[..]
            && !older.is_empty()
        {
            message += &format!("; nor is it met for {}", brief(&listed(older, VERSIONS_SHOWN)));
        }
        let fix = "add what it requires to this catalog, unless another on the cluster has it";
        let subject =
            Subject { package: Some(package.name.clone()), versions, ..Subject::default() };
        origin.finding(codes::UNMET_DEPENDENCY, message, fix).about(subject)
    }
}
