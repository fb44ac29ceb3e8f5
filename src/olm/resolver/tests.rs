//! Cases that the random namespaces of the integration tests are too small for.

use super::classic::{Doubt, Namespace};
use super::{Candidate, Obstacle};
use crate::olm::catalog::{Catalog, Origin, Package, Requirement};
use crate::olm::graph::tests::package;

/// Its version 2 replaces 1, and requires all of `required`.
fn two_versions(name: &str, required: &[&str]) -> Package {
    let mut package = Package { name: name.to_owned(), ..package(&[("stable", "1; 2 r:1")]) };
    for name in required {
        let requirement = Requirement::Package { name: name.to_string(), range: ">0.0.0".into() };
        package.bundles[1].requirements.push((requirement, Origin::nowhere()));
    }
    package
}

fn subscribe_to_all<'c>(namespace: &mut Namespace<'c>, packages: &'c [Package]) {
    for package in packages {
        let installed = Candidate::new(0, package, "stable", &package.bundles[0]);
        namespace.subscribe(Some((0, package)), Some("stable"), None, Some(installed));
    }
}

#[test]
fn one_missing_dependency_among_many_operators_holds_up_only_its_own() {
    let mut packages = vec![two_versions("a", &["absent"])];
    packages.extend((100..300).map(|number| two_versions(&format!("b{number}"), &[])));
    let catalog = Catalog { packages, ..Catalog::default() };
    let read = |_| Some(&catalog);
    let mut namespace = Namespace::new(vec![0], &read);
    subscribe_to_all(&mut namespace, &catalog.packages);
    assert!(namespace.upgrade_all().is_ok());
    assert!(namespace.path(0).is_empty());
    assert!((1..=200).all(|number| namespace.path(number).len() == 1));
    assert!(matches!(namespace.obstacle_for(0), Some(Obstacle::Unmet { holder: None, .. })));
}

#[test]
fn a_catalog_is_read_only_if_it_could_decide() {
    let packages = vec![two_versions("a", &["b"]), two_versions("b", &[])];
    let catalog = Catalog { packages, ..Catalog::default() };
    let read = |number| {
        assert_eq!(number, 0);
        Some(&catalog)
    };
    let mut namespace = Namespace::new(vec![1, 0], &read);
    subscribe_to_all(&mut namespace, &catalog.packages[..1]);
    let Ok(plan) = namespace.upgrade_all() else { panic!("no solution") };
    assert!(matches!(plan.dependencies[..], [(0, Candidate { package: "b", .. })]));
}

#[test]
fn a_catalog_that_cannot_be_read_proves_no_dependency_missing() {
    let catalog = Catalog { packages: vec![two_versions("a", &["b"])], ..Catalog::default() };
    let read = |number| (number == 0).then_some(&catalog);
    let mut namespace = Namespace::new(vec![0, 1], &read);
    subscribe_to_all(&mut namespace, &catalog.packages);
    assert!(namespace.upgrade_all().is_ok());
    assert!(matches!(namespace.obstacle_for(0), Some(Obstacle::Unread(1))));
}

#[test]
fn two_subscriptions_may_share_one_csv() {
    let catalog = Catalog { packages: vec![two_versions("a", &[])], ..Catalog::default() };
    let (read, package) = (|_| Some(&catalog), &catalog.packages[0]);
    let copies = [two_versions("a", &[]), two_versions("a", &[])];
    let mut namespace = Namespace::new(vec![0], &read);
    for copy in &copies {
        let installed = Candidate::new(0, package, "stable", &copy.bundles[1]);
        namespace.subscribe(Some((0, package)), Some("stable"), None, Some(installed));
    }
    assert!(namespace.upgrade_all().is_ok());
}

#[test]
fn a_catalog_that_cannot_be_read_may_have_the_better_dependency() {
    let catalogs = [vec![two_versions("a", &["b"])], vec![two_versions("b", &[])]]
        .map(|packages| Catalog { packages, ..Catalog::default() });
    let read = |number: usize| catalogs.get(number);
    let mut namespace = Namespace::new(vec![2, 1, 0], &read);
    subscribe_to_all(&mut namespace, &catalogs[0].packages);
    let Ok(plan) = namespace.upgrade_all() else { panic!("no solution") };
    assert!(matches!(plan.doubts[..], [(0, Doubt::Supplier(2))]));
}
