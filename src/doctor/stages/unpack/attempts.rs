//! The tries that were made at unpacking a bundle, and how they look in a report.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use super::progress::Unpack;
use crate::base::clock;
use crate::cluster::Snapshot;
use crate::cluster::objects::{Id, JobState};
use crate::doctor::finding::{JobFacts, Progress};
use crate::doctor::pod::{Attempt, Clue, Owner, Release, Workload};

impl<'s> Unpack<'s> {
    /// Each pod, present or gone; the Job, if it could make no pod; or a failure on record.
    pub fn attempts(&self, snapshot: &'s Snapshot) -> Vec<Attempt<'s>> {
        if self.progress == Progress::Complete {
            return Vec::new();
        }
        let mut events_by_pod = BTreeMap::<&Id, Vec<_>>::new();
        for &event in self.events.iter().filter(|event| !event.is_about_job()) {
            events_by_pod.entry(&event.about).or_default().push(event);
        }
        let mut attempts = Vec::new();
        for pod in self.pods.iter().filter(|pod| pod.phase != "Succeeded") {
            let events = events_by_pod.get(&pod.id).map_or(&[][..], Vec::as_slice);
            attempts.push(Attempt::of_pod(pod, events, snapshot));
        }
        for (pod, events) in &events_by_pod {
            if !snapshot.pods.contains_key(pod) && !self.predates_jobs(events[0].last_seen, &None) {
                attempts.push(Attempt::of_events(pod, events));
            }
        }
        // The Job has made up for a pod that was taken from it.
        if self.pods.iter().any(|pod| !pod.has_ended() && !pod.is_disrupted) {
            attempts.retain(|attempt| !attempt.was_disrupted);
        }
        attempts.push(self.refusals());
        // A Job that is there tells more, and may have got further since.
        let record = self.configmap.and_then(|it| it.last_failure.as_ref());
        let record = record.filter(|it| !self.predates_jobs(it.time, &None));
        if attempts.iter().all(|attempt| attempt.ending().is_none()) {
            attempts.extend(
                record.map(|it| Attempt { clues: vec![Clue::of_record(it)], ..Attempt::default() }),
            );
        }
        attempts
    }

    fn refusals(&self) -> Attempt<'s> {
        let has_live_pod = self.pods.iter().any(|pod| pod.phase != "Failed");
        let refusals = self.events.iter().filter(|event| {
            event.is(&["FailedCreate"])
                && !has_live_pod
                && !self.predates_jobs(event.last_seen, &event.about_uid)
        });
        Attempt {
            clues: refusals.map(|event| Clue::of_event(event)).collect(),
            ..Attempt::default()
        }
    }

    pub fn workload(&self) -> Workload<'s> {
        let template = self.template();
        let release = match self.job() {
            _ if template.is_some_and(|it| it.predates_gzip) => Release::Before0_19,
            Some(job) if !job.is_labelled => Release::Before0_26,
            _ => Release::Later,
        };
        let age = match self.progress {
            Progress::Failed => Duration::MAX,
            _ => self.running_for,
        };
        Workload {
            owner: Owner::Unpack(self.owners.catalog, release),
            namespace: self.namespace,
            template,
            age,
        }
    }

    pub fn facts(&self) -> JobFacts {
        let owned = |text: Option<&str>| text.map(str::to_owned);
        let reason = match self.job().map(|job| &job.state) {
            Some(JobState::Failed(reason)) => Some(reason),
            None if self.progress == Progress::Failed => self.ending().map(|it| &it.reason),
            _ => None,
        };
        JobFacts {
            namespace: self.namespace.to_owned(),
            name: self.job_name().to_owned(),
            config_map: self.name.to_owned(),
            seen: self.job().is_some(),
            state: self.progress,
            reason: reason.map(|it| it.code.clone()),
            since: self.since().map(clock::timestamp),
            age_seconds: self
                .since()
                .map(|since| clock::between(since, SystemTime::now()).as_secs()),
            bundle_image: owned(self.bundle_image()),
            operator: owned(self.owners.package),
            csv: owned(self.owners.csv),
            catalog: owned(self.owners.catalog),
            subscriptions: self.owners.subscriptions.iter().map(|it| it.id.clone()).collect(),
        }
    }

    /// When it failed, or else when it started.
    pub fn since(&self) -> Option<SystemTime> {
        match self.job() {
            Some(job) => job.failed.or(job.started),
            None => (self.configmap.and_then(|it| it.last_failure.as_ref()?.time))
                .or_else(|| self.ending()?.last_seen)
                .or_else(|| self.pods.first()?.created),
        }
    }
}
