//! The unpacking of each bundle: its Jobs, pods and events, how far it has got, and who waits.

mod gather;
mod owners;
mod stored;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

pub use gather::gather;
pub use stored::{UnpackedBundle, UnpackedBundles};

use super::finding::{JobFacts, Progress};
use super::install::{STUCK_AFTER, Subscribed};
use crate::base::clock;
use crate::cluster::objects::{
    ConfigMap, Event, Id, Job, JobState, Pod, PodTemplate, Subscription,
};
use crate::cluster::{Coverage, Snapshot};
use crate::olm::last_failure::LastFailure;

/// The events with which a Job ends.
const ENDINGS: [&str; 3] = ["Completed", "BackoffLimitExceeded", "DeadlineExceeded"];
/// Jobs of one name that never ended, from which it is a loop and not a person's retries.
const LOOP_JOBS: usize = 3;
/// No Job of any release makes this many pods.
const LOOP_PODS: u64 = 8;

#[derive(Default)]
pub struct Unpack<'s> {
    pub namespace: &'s str,
    /// The ConfigMap's name, or where only events are left, that of what they are about.
    pub name: &'s str,
    pub configmap: Option<&'s ConfigMap>,
    /// The one that OLM goes by comes first.
    pub jobs: Vec<&'s Job>,
    /// Newest first, as are the events.
    pub pods: Vec<&'s Pod>,
    pub events: Vec<&'s Event>,
    pub progress: Progress,
    pub running_for: Duration,
    pub owners: Owners<'s>,
    first_start: Option<SystemTime>,
    job_uids: BTreeSet<&'s str>,
}

#[derive(Default)]
pub struct Owners<'s> {
    pub package: Option<&'s str>,
    pub csv: Option<String>,
    /// The name of the CatalogSource, which is in the Job's namespace.
    pub catalog: Option<&'s str>,
    /// Those that wait on it, or once it is unpacked, those that it served.
    pub subscriptions: Vec<&'s Subscription>,
    /// OLM before 0.25 never takes these up again.
    pub failed_plans: Vec<Id>,
    /// It failed, and its operator has been installed all the same.
    pub is_outdated: bool,
}

/// Those that are in the chosen namespace, or are waited on by a chosen Subscription.
pub fn chosen<'s>(snapshot: &'s Snapshot, installs: &[Subscribed<'s>]) -> Vec<Unpack<'s>> {
    let choice = &snapshot.coverage.choice;
    let mut unpacks = gather(snapshot);
    unpacks.retain(|unpack| !unpack.is_idle());
    for unpack in &mut unpacks {
        unpack.settle(&snapshot.coverage);
    }
    owners::assign(&mut unpacks, installs, &snapshot.coverage);
    unpacks.retain(|unpack| {
        (!choice.has_names() && choice.has_namespace(unpack.namespace))
            || unpack.waiting().any(|id| choice.has_subscription(id))
    });
    unpacks
}

impl<'s> Unpack<'s> {
    pub fn waiting(&self) -> impl Iterator<Item = &'s Id> {
        self.owners.subscriptions.iter().map(|subscription| &subscription.id)
    }

    pub fn last_failure(&self) -> Option<&'s LastFailure> {
        self.configmap?.last_failure.as_ref()
    }

    pub fn job(&self) -> Option<&'s Job> {
        self.jobs.first().copied()
    }

    pub fn template(&self) -> Option<&'s PodTemplate> {
        self.job().map(|job| &job.template).or(self.pods.first().map(|pod| &*pod.template))
    }

    pub fn bundle_image(&self) -> Option<&'s str> {
        let recorded = || self.last_failure()?.bundle_image.as_deref();
        self.template().and_then(|template| template.bundle_image.as_deref()).or_else(recorded)
    }

    /// The name of its Job, even where that is not seen.
    pub fn job_name(&self) -> &'s str {
        let from_pod = || self.pods.first()?.job.as_deref();
        self.job().map(|job| job.id.name.as_str()).or_else(from_pod).unwrap_or(self.name)
    }

    /// The event with which its latest Job ended.
    pub fn ending(&self) -> Option<&'s Event> {
        self.events.iter().copied().find(|event| event.is_about_job() && event.is(&ENDINGS))
    }

    /// Whether something of this time was left by an earlier Job of the same name.
    pub fn predates_jobs(&self, time: Option<SystemTime>, job_uid: Option<&str>) -> bool {
        let is_own = job_uid.is_some_and(|uid| self.job_uids.contains(uid));
        !is_own && time.zip(self.first_start).is_some_and(|(time, start)| time < start)
    }

    /// If its Job keeps being replaced before it can end, how many pods that has made.
    pub fn pods_made_in_loop(&self) -> Option<u64> {
        let job_events = || self.events.iter().filter(|event| event.is_about_job());
        let uid = |event: &&'s Event| event.about_uid.as_deref().unwrap_or_default();
        let ended = BTreeSet::from_iter(job_events().filter(|event| event.is(&ENDINGS)).map(uid));
        let starts = || {
            job_events()
                .filter(|event| event.is(&["SuccessfulCreate"]) && !ended.contains(uid(event)))
        };
        let jobs = BTreeSet::from_iter(starts().map(uid)).len();
        let pods = starts().fold(0_u64, |sum, event| sum.saturating_add(event.count));
        let goes_on = self.job().is_none_or(|job| matches!(job.state, JobState::Running));
        (goes_on && (jobs >= LOOP_JOBS || pods >= LOOP_PODS)).then_some(pods)
    }

    pub fn is_idle(&self) -> bool {
        self.is_only_events() && self.events.is_empty()
    }

    pub fn is_only_events(&self) -> bool {
        self.jobs.is_empty() && self.pods.is_empty() && self.last_failure().is_none()
    }

    /// When it failed, or else when it started.
    pub fn since(&self) -> Option<SystemTime> {
        if let Some(job) = self.job() {
            return job.failed.or(job.started);
        }
        let recorded = self.last_failure().and_then(|failure| failure.time);
        recorded.or_else(|| self.ending()?.last_seen).or_else(|| self.pods.first()?.created)
    }

    pub fn facts(&self) -> JobFacts {
        let reason = match self.job().map(|job| &job.state) {
            Some(JobState::Failed(reason)) => Some(reason),
            None if self.progress == Progress::Failed => self.ending().map(|event| &event.reason),
            _ => None,
        };
        let age = self.since().map(|since| clock::between(since, SystemTime::now()));
        JobFacts {
            namespace: self.namespace.to_owned(),
            name: self.job_name().to_owned(),
            config_map: self.name.to_owned(),
            seen: self.job().is_some(),
            state: self.progress,
            reason: reason.map(|reason| reason.code.clone()),
            since: self.since().map(clock::timestamp),
            age_seconds: age.map(|age| age.as_secs()),
            bundle_image: self.bundle_image().map(str::to_owned),
            operator: self.owners.package.map(str::to_owned),
            csv: self.owners.csv.clone(),
            catalog: self.owners.catalog.map(str::to_owned),
            subscriptions: self.waiting().cloned().collect(),
        }
    }

    /// Once all that belongs to it has been gathered.
    fn settle(&mut self, coverage: &Coverage) {
        self.first_start = self.jobs.iter().filter_map(|job| job.started).min();
        self.job_uids = self.jobs.iter().filter_map(|job| job.uid.as_deref()).collect();
        self.sort();
        let start = self.job().map_or_else(|| self.pods.first()?.created, |job| job.started);
        self.running_for = if start.is_some() { coverage.min_age(start) } else { Duration::ZERO };
        self.progress = self.find_progress();
    }

    fn sort(&mut self) {
        self.jobs.sort_by_key(|job| (job.has_failed(), Reverse(job.failed.or(job.started))));
        self.events.sort_by_key(|event| Reverse(event.last_seen));
        // A Job that OLM replaces leaves its pods behind.
        let mut pods = self.pods.clone();
        pods.sort_by_key(|pod| Reverse(pod.created));
        pods.retain(|pod| !self.predates_jobs(pod.created, pod.job_uid.as_deref()));
        self.pods = pods;
    }

    fn find_progress(&self) -> Progress {
        let running =
            if self.running_for > STUCK_AFTER { Progress::Stuck } else { Progress::Running };
        let has_record = self.last_failure().is_some();
        let is_stored =
            self.configmap.is_some_and(|stored| stored.package.is_some()) && !has_record;
        let has_succeeded = self.pods.iter().any(|pod| pod.phase == "Succeeded");
        match (self.job().map(|job| &job.state), self.pods.first()) {
            (Some(JobState::Complete), _) => Progress::Complete,
            (Some(JobState::Failed(_)), _) => Progress::Failed,
            _ if self.pods_made_in_loop().is_some() => Progress::Stuck,
            (Some(JobState::Running), _) => running,
            (None, Some(pod)) if !pod.has_ended() => running,
            _ if is_stored || has_succeeded => Progress::Complete,
            _ if has_record => Progress::Failed,
            (None, pod) => match self.ending() {
                Some(ending) if ending.is(&["Completed"]) => Progress::Complete,
                None if pod.is_none() => Progress::Gone,
                _ => Progress::Failed,
            },
        }
    }
}

/// "the bundle IMAGE"
pub fn the_bundle(image: Option<&str>) -> String {
    image.map_or("the bundle".into(), |image| format!("the bundle {image}"))
}
