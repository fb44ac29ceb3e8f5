//! A container's requests and limits.

use std::cmp::Ordering;

use super::review::Review;
use crate::base::yaml::Value;
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::types::{Notation, Quantity};

const HUGE_PAGES: &str = "hugepages-";

pub fn validate(review: &mut Review, resources: &Field) {
    let (limits, requests) = (review.get(resources, "limits"), review.get(resources, "requests"));
    let (mut has_cpu_or_memory, mut huge_pages) = (false, None);
    for (name, amount) in limits.entries().chain(requests.entries()) {
        resource(review, name, &amount);
        has_cpu_or_memory |= matches!(name, "cpu" | "memory");
        if name.starts_with(HUGE_PAGES) {
            huge_pages = Some(amount);
        }
    }
    if let (Some(amount), false) = (huge_pages, has_cpu_or_memory) {
        review.refuse(&amount, &"is set without cpu or memory", &"request one of them too");
    }
    // Both are sorted by name.
    let mut limits = limits.entries().peekable();
    for (name, request) in requests.entries() {
        while limits.next_if(|(other, _)| *other < name).is_some() {}
        let limit = limits.next_if(|(other, _)| *other == name);
        within_limit(review, name, &request, limit.map(|(_, limit)| limit.value));
    }
}

pub fn is_standard(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with(HUGE_PAGES)
}

/// That of a device, say.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn resource(review: &mut Review, name: &str, amount: &Field) {
    let is_reserved = is_extended(name) && name.starts_with("requests.");
    let is_known = is_standard(name) || name.contains('/') && !is_reserved;
    if !is_known || !NameForm::QualifiedName.allows(name) {
        let fix = "use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME";
        return review.refuse(amount, &"is no resource of a container", &fix);
    }
    not_negative(review, amount);
    let Some(quantity) = Quantity::of(amount.value) else { return };
    if is_extended(name) && quantity.thousandths % 1000 != 0 {
        review.invalid(amount, &"use a whole number");
    }
    if let Some(size) = name.strip_prefix(HUGE_PAGES) {
        let size = Quantity::parse(size).map_or(0, |size| size.thousandths);
        if size <= 0 || size % 1000 != 0 || quantity.units() % (size / 1000) != 0 {
            review.invalid(amount, &"use a multiple of the size of a page, which ends the name");
        }
    }
}

fn within_limit(review: &mut Review, name: &str, request: &Field, limit: Option<Value>) {
    let Some(wanted) = Quantity::of(request.value) else { return };
    let order = limit.and_then(Quantity::of).map(|max| wanted.thousandths.cmp(&max.thousandths));
    if is_extended(name) || name.starts_with(HUGE_PAGES) {
        if order != Some(Ordering::Equal) {
            let problem = "has no equal limit, which this resource needs";
            review.refuse(request, &problem, &"set its limit to the same amount");
        }
    } else if let (Some(limit), Some(Ordering::Greater)) = (limit, order) {
        let (found, limit) = (shown(request.value), shown(limit));
        let problem = format_args!("is {found}, which is above its limit, {limit}");
        review.refuse(request, &problem, &"raise the limit, or lower the request");
    }
}

pub fn not_negative(review: &mut Review, amount: &Field) {
    if Quantity::of(amount.value).is_some_and(|quantity| quantity.thousandths < 0) {
        review.invalid(amount, &"use 0 or more");
    }
}

/// The API server compares its canonical text with those of the units.
pub fn divisor(review: &mut Review, reference: &Field) {
    let divisor = review.get(reference, "divisor");
    let Some(Quantity { thousandths, notation }) = Quantity::of(divisor.value) else { return };
    let is_power_of = |base: i128| (1..=6).any(|power| thousandths == 1000 * base.pow(power));
    let is_cpu = review.get(reference, "resource").text().ends_with(".cpu");
    let is_unit = match notation {
        Notation::Decimal if is_cpu => thousandths == 1,
        Notation::Decimal => is_power_of(1000),
        Notation::Binary => !is_cpu && is_power_of(1024),
        Notation::Exponent => false,
    };
    if !is_unit && !matches!(thousandths, 0 | 1000) {
        review.invalid(&divisor, &if is_cpu { "use 1 or 1m" } else { "use a unit: 1, 1k, 1Mi..." });
    }
}
