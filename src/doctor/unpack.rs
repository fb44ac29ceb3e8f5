//! The unpacking of one bundle, and how far it has got.

use std::time::{Duration, SystemTime};

use super::groups;
use super::install::Install;
use super::objects::{ConfigMap, Event, Id, Job, JobState, Pod, Template};
use super::snapshot::Snapshot;
use super::table::{Table, distinct, newest_first};
use crate::clock;

/// Half of OLM's deadline. Unpacking takes seconds.
const PATIENCE: Duration = Duration::from_secs(300);
/// The events with which a Job ends.
const ENDINGS: [&str; 3] = ["Completed", "BackoffLimitExceeded", "DeadlineExceeded"];
/// Jobs of one name that never ended, from which it is a loop and not a person's retries.
const LOOP_JOBS: usize = 3;
/// No Job of any release makes this many pods.
const LOOP_PODS: u64 = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    Unpacked,
    Running,
    /// Running for longer than it should.
    Stuck,
    Failed,
    /// No Job or pod is seen, and nothing tells how it ended.
    #[default]
    Gone,
}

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
    pub install: Install<'s>,
}

impl<'s> Unpack<'s> {
    /// With a `namespace`, only those that are in it or are waited on from it.
    pub fn all(snapshot: &'s Snapshot, namespace: Option<&str>) -> Vec<Self> {
        let mut unpacks = groups::of(snapshot);
        unpacks.retain(|it| !it.is_idle());
        for unpack in &mut unpacks {
            unpack.put_in_order();
            unpack.progress = unpack.find_progress(snapshot.taken);
        }
        let mut unfinished = Table::<usize>::default();
        for unpack in unpacks.iter().filter(|it| it.progress != Progress::Unpacked) {
            *unfinished.get_or_default(Id::new(unpack.namespace, "")) += 1;
        }
        for unpack in &mut unpacks {
            let is_alone = unfinished.get(&Id::new(unpack.namespace, "")) == Some(&1);
            unpack.install = Install::of(unpack, is_alone, snapshot);
        }
        unpacks.retain(|unpack| {
            let mut waiting = unpack.install.subscriptions.iter().map(|it| &it.id.namespace);
            namespace.is_none_or(|name| name == unpack.namespace || waiting.any(|it| it == name))
        });
        unpacks
    }

    pub fn job(&self) -> Option<&'s Job> {
        self.jobs.first().copied()
    }

    pub fn template(&self) -> Option<&'s Template> {
        (self.job().map(|job| &job.template)).or(self.pods.first().map(|pod| &pod.template))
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
        self.events.iter().copied().find(|event| event.is_about_job && event.is(&ENDINGS))
    }

    /// Whether something of this time was left by an earlier Job of the same name.
    pub fn predates_jobs(&self, time: Option<SystemTime>, job_uid: &Option<String>) -> bool {
        let start = self.jobs.iter().filter_map(|job| job.started).min();
        let is_own = job_uid.is_some() && self.jobs.iter().any(|job| job.uid == *job_uid);
        !is_own && time.zip(start).is_some_and(|(time, start)| time < start)
    }

    /// If its Job keeps being replaced before it can end, how many pods that has made.
    pub fn pods_made_in_loop(&self) -> Option<u64> {
        let of_jobs = || self.events.iter().filter(|event| event.is_about_job);
        let uid = |event: &&'s Event| event.about_uid.as_deref().unwrap_or_default();
        let ended = distinct(of_jobs().filter(|event| event.is(&ENDINGS)).map(uid));
        let starts = || {
            of_jobs().filter(|event| {
                event.is(&["SuccessfulCreate"]) && ended.binary_search(&uid(event)).is_err()
            })
        };
        let jobs = distinct(starts().map(uid)).len();
        let pods = starts().fold(0_u64, |sum, event| sum.saturating_add(event.count));
        let goes_on = self.job().is_none_or(|job| matches!(job.state, JobState::Running));
        (goes_on && (jobs >= LOOP_JOBS || pods >= LOOP_PODS)).then_some(pods)
    }

    fn is_idle(&self) -> bool {
        self.jobs.is_empty()
            && self.pods.is_empty()
            && self.events.is_empty()
            && self.configmap.is_none_or(|it| it.last_failure.is_none())
    }

    fn put_in_order(&mut self) {
        let jobs = newest_first(&self.jobs, |job| job.failed.or(job.started));
        let (failed, others): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.has_failed());
        self.jobs = [others, failed].concat();
        self.events = newest_first(&self.events, |event| event.last_seen);
        // A Job that OLM replaces leaves its pods behind.
        let mut pods = newest_first(&self.pods, |pod| pod.created);
        pods.retain(|pod| !self.predates_jobs(pod.created, &pod.job_uid));
        self.pods = pods;
    }

    fn find_progress(&self, now: Option<SystemTime>) -> Progress {
        let running_since = |start: Option<SystemTime>| match start.zip(now) {
            Some((start, now)) if clock::between(start, now) > PATIENCE => Progress::Stuck,
            _ => Progress::Running,
        };
        let has_record = self.configmap.is_some_and(|it| it.last_failure.is_some());
        let is_stored = self.configmap.is_some_and(|it| it.package.is_some()) && !has_record;
        let has_succeeded = self.pods.iter().any(|pod| pod.phase == "Succeeded");
        match (self.job().map(|job| (&job.state, job.started)), self.pods.first()) {
            (Some((JobState::Complete, _)), _) => Progress::Unpacked,
            (Some((JobState::Failed(_), _)), _) => Progress::Failed,
            _ if self.pods_made_in_loop().is_some() => Progress::Stuck,
            (Some((JobState::Running, started)), _) => running_since(started),
            (None, Some(pod)) if !pod.has_ended() => running_since(pod.created),
            _ if is_stored || has_succeeded => Progress::Unpacked,
            _ if has_record => Progress::Failed,
            (None, pod) => match self.ending() {
                Some(ending) if ending.is(&["Completed"]) => Progress::Unpacked,
                None if pod.is_none() => Progress::Gone,
                _ => Progress::Failed,
            },
        }
    }
}
