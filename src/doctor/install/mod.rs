//! The things that are installed, and how far each has got.

mod extended;
mod subscribed;
mod unsubscribed;

use std::time::Duration;

pub use extended::{Extended, exact_version};
pub use subscribed::Subscribed;
pub use unsubscribed::{Unsubscribed, unseen_subscriptions};

use super::finding::Stage;
use super::operator;
use crate::cluster::objects::{Id, InstalledCsv};
use crate::cluster::{Gap, Kind, Snapshot};

/// Half of the time that OLM gives a Job or a Deployment. Either takes seconds.
pub const STUCK_AFTER: Duration = Duration::from_secs(300);
/// An operator may take a while to clean up.
pub const TIME_TO_FINALIZE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// It was seen to run.
    Installed,
    At(Stage),
    /// What would tell was not seen. No rule of a stage speaks of such an install.
    Unseen(Gap),
}

impl Standing {
    fn of_csv(cluster: &Snapshot, csv: &InstalledCsv) -> Self {
        if !csv.has_succeeded() {
            return Self::At(Stage::Csv);
        }
        match operator::has_ready_pods(cluster, csv) {
            Ok(true) => Self::Installed,
            Ok(false) => Self::At(Stage::Csv),
            Err(gap) => Self::Unseen(gap),
        }
    }

    pub fn stage(&self) -> Option<Stage> {
        if let Self::At(stage) = self { Some(*stage) } else { None }
    }
}

#[derive(Clone, Copy)]
pub enum Install<'s> {
    Subscription(&'s Subscribed<'s>),
    Extension(&'s Extended<'s>),
    Csv(&'s Unsubscribed<'s>),
}

pub type InstallKey<'s> = (Kind, &'s Id);

impl<'s> Install<'s> {
    pub fn key(self) -> InstallKey<'s> {
        match self {
            Self::Subscription(install) => (Kind::Subscription, install.id()),
            Self::Extension(install) => (Kind::ClusterExtension, &install.extension.id),
            Self::Csv(install) => (Kind::ClusterServiceVersion, &install.csv.id),
        }
    }

    pub fn subscription_id(&self) -> Option<&'s Id> {
        if let Self::Subscription(install) = self { Some(install.id()) } else { None }
    }

    pub fn standing(self) -> &'s Standing {
        match self {
            Self::Subscription(install) => &install.standing,
            Self::Extension(install) => &install.standing,
            Self::Csv(install) => &install.standing,
        }
    }
}

impl<'s> From<&'s Subscribed<'s>> for Install<'s> {
    fn from(install: &'s Subscribed<'s>) -> Self {
        Self::Subscription(install)
    }
}
