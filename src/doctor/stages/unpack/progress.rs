//! The unpacking of one bundle, and how far it has got.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use crate::cluster::Coverage;
use crate::cluster::objects::{ConfigMap, Event, Id, Job, JobState, Pod, Subscription, Template};
use crate::doctor::finding::Progress;
use crate::doctor::pod::PATIENCE;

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
    pub csv: Option<&'s str>,
    /// The name of the CatalogSource, which is in the Job's namespace.
    pub catalog: Option<&'s str>,
    /// Those that wait on it, or once it is unpacked, those that it served.
    pub subscriptions: Vec<&'s Subscription>,
    /// OLM before 0.25 never takes these up again.
    pub failed_plans: Vec<&'s Id>,
    /// It failed, and its operator has been installed all the same.
    pub is_outdated: bool,
}

impl<'s> Unpack<'s> {
    pub fn new(namespace: &'s str, name: &'s str) -> Self {
        Self { namespace, name, ..Self::default() }
    }

    pub fn job(&self) -> Option<&'s Job> {
        self.jobs.first().copied()
    }

    pub fn template(&self) -> Option<&'s Template> {
        (self.job().map(|job| &job.template)).or(self.pods.first().map(|pod| &*pod.template))
    }

    pub fn bundle_image(&self) -> Option<&'s str> {
        let recorded = || self.configmap?.last_failure.as_ref()?.bundle_image.as_deref();
        self.template().and_then(|template| template.bundle_image.as_deref()).or_else(recorded)
    }

    /// The name of its Job, even where that is not seen.
    pub fn job_name(&self) -> &'s str {
        let of_pod = || self.pods.first()?.job.as_deref();
        self.job().map(|job| job.id.name.as_str()).or_else(of_pod).unwrap_or(self.name)
    }

    /// The event with which its latest Job ended.
    pub fn ending(&self) -> Option<&'s Event> {
        self.events.iter().copied().find(|event| event.is_about_job() && event.is(&ENDINGS))
    }

    /// Whether something of this time was left by an earlier Job of the same name.
    pub fn predates_jobs(&self, time: Option<SystemTime>, job_uid: &Option<String>) -> bool {
        let is_own = job_uid.as_deref().is_some_and(|uid| self.job_uids.contains(uid));
        !is_own && time.zip(self.first_start).is_some_and(|(time, start)| time < start)
    }

    /// If its Job keeps being replaced before it can end, how many pods that has made.
    pub fn pods_made_in_loop(&self) -> Option<u64> {
        let of_jobs = || self.events.iter().filter(|event| event.is_about_job());
        let uid = |event: &&'s Event| event.about_uid.as_deref().unwrap_or_default();
        let ended = BTreeSet::from_iter(of_jobs().filter(|event| event.is(&ENDINGS)).map(uid));
        let starts = || {
            of_jobs().filter(|event| event.is(&["SuccessfulCreate"]) && !ended.contains(uid(event)))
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
        self.jobs.is_empty()
            && self.pods.is_empty()
            && self.configmap.is_none_or(|it| it.last_failure.is_none())
    }

    /// "the bundle IMAGE"
    pub fn bundle(&self) -> String {
        self.bundle_image().map_or("the bundle".into(), |image| format!("the bundle {image}"))
    }

    /// Once all that belongs to it has been gathered.
    pub fn settle(&mut self, coverage: &Coverage) {
        self.first_start = self.jobs.iter().filter_map(|job| job.started).min();
        self.job_uids = self.jobs.iter().filter_map(|job| job.uid.as_deref()).collect();
        self.put_in_order();
        let start = self.job().map_or_else(|| self.pods.first()?.created, |job| job.started);
        self.running_for = start.map_or(Duration::ZERO, |_| coverage.age(start));
        self.progress = self.find_progress();
    }

    fn put_in_order(&mut self) {
        self.jobs.sort_by_key(|job| (job.has_failed(), Reverse(job.failed.or(job.started))));
        self.events.sort_by_key(|event| Reverse(event.last_seen));
        // A Job that OLM replaces leaves its pods behind.
        let mut pods = self.pods.clone();
        pods.sort_by_key(|pod| Reverse(pod.created));
        pods.retain(|pod| !self.predates_jobs(pod.created, &pod.job_uid));
        self.pods = pods;
    }

    fn find_progress(&self) -> Progress {
        let running = if self.running_for > PATIENCE { Progress::Stuck } else { Progress::Running };
        let has_record = self.configmap.is_some_and(|it| it.last_failure.is_some());
        let is_stored = self.configmap.is_some_and(|it| it.package.is_some()) && !has_record;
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
