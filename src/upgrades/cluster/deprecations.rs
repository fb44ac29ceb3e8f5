//! What the catalog has deprecated of an install, and of its next version.

use std::slice;

use super::forecast::{Forecast, named};
use super::install::Owner;
use super::survey::Survey;
use crate::base::credentials::masked;
use crate::cluster::objects::DEPRECATIONS;
use crate::olm::catalog::{BUNDLE, CHANNEL, PACKAGE};
use crate::olm::shown::brief;
use crate::report::codes::doctor as codes;

pub fn add(survey: &Survey, forecast: &mut Forecast) {
    let mut notices = Vec::new();
    let mut add = |subject: &str, notice: Option<&str>| {
        notices.extend(
            notice.map(|text| format!("{subject} is deprecated: {}", brief(masked(text).trim()))),
        );
    };
    let bundles = Vec::from_iter(forecast.running.iter().chain(forecast.path.first()).copied());
    match (bundles.last().and_then(|&own| survey.catalogs.package_of(own)), forecast.install.owner)
    {
        (Some(package), owner) => {
            add(&format!("the package {}", brief(&package.name)), package.deprecation(PACKAGE, ""));
            let channels = match owner {
                Owner::Subscription(own) => {
                    slice::from_ref(own.channel.as_ref().unwrap_or(&package.default_channel))
                }
                Owner::Extension(own) => &own.channels,
                Owner::Csv => &[],
            };
            for channel in channels {
                add(
                    &format!("the channel {}", brief(channel)),
                    package.deprecation(CHANNEL, channel),
                );
            }
            for own in bundles {
                add(&named(own), package.deprecation(BUNDLE, &own.bundle.name));
            }
        }
        // OLM has copied the notices of the catalog that could not be read.
        (None, owner) => {
            for (kind, subject) in
                DEPRECATIONS.into_iter().zip(["its package", "its channel", "its version"])
            {
                add(subject, copied_notice(owner, kind));
            }
        }
    }
    for notice in &notices {
        forecast.warn(codes::DEPRECATED, notice, "do as its maintainer says");
    }
    forecast.deprecations = notices;
}

fn copied_notice<'s>(owner: Owner<'s>, kind: &str) -> Option<&'s str> {
    match owner {
        Owner::Subscription(own) => Some(&own.condition(kind)?.message),
        Owner::Extension(own) => Some(&own.deprecations.iter().find(|(name, _)| *name == kind)?.1),
        Owner::Csv => None,
    }
}
