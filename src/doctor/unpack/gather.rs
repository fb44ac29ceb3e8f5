//! Sorts a snapshot's objects by the bundle that they belong to.

use std::collections::BTreeMap;

use super::Unpack;
use crate::cluster::Snapshot;
use crate::cluster::objects::{About, Id, is_hashed, stem};

#[derive(Default)]
struct Groups<'s> {
    unpacks: Vec<Unpack<'s>>,
    /// By the name or the stem of anything that belongs to an unpack.
    indexes: BTreeMap<Id, usize>,
}

pub fn gather(cluster: &Snapshot) -> Vec<Unpack<'_>> {
    let mut groups = Groups::default();
    for configmap in cluster.configmaps().seen() {
        groups.join(&configmap.id, &configmap.id.name).configmap = Some(configmap);
    }
    for job in cluster.jobs().seen() {
        groups.join(&job.id, &job.configmap).jobs.push(job);
    }
    for pod in cluster.pods().seen() {
        if let Some(configmap) = &pod.template.configmap {
            groups.join(&pod.id, configmap).pods.push(pod);
        }
    }
    // Those about Jobs go first, since a Job's name is whole.
    for kind in [About::Job, About::Pod] {
        for event in cluster.events().seen().filter(|event| event.kind == kind) {
            if let Some(unpack) = groups.find(&event.about) {
                unpack.events.push(event);
            }
        }
    }
    groups.unpacks
}

impl<'s> Groups<'s> {
    fn join(&mut self, member: &'s Id, name: &'s str) -> &mut Unpack<'s> {
        let namespace = member.namespace.as_str();
        let mut claim =
            |alias, index| *self.indexes.entry(Id::new(namespace, alias)).or_insert(index);
        let index = claim(name, self.unpacks.len());
        claim(&member.name, index);
        claim(stem(&member.name), index);
        if index == self.unpacks.len() {
            self.unpacks.push(Unpack { namespace, name, ..Unpack::default() });
        }
        &mut self.unpacks[index]
    }

    /// Events outlive what they are about, so only the name is left to go by.
    fn find(&mut self, about: &'s Id) -> Option<&mut Unpack<'s>> {
        let name = about.name.as_str();
        let parent = name.rsplit_once('-').filter(|(_, suffix)| suffix.len() == 5);
        let mut aliases = [name, stem(name)].into_iter().chain(parent.map(|(job, _)| job));
        match aliases.find_map(|alias| self.indexes.get(&Id::new(&about.namespace, alias))) {
            Some(&index) => self.unpacks.get_mut(index),
            None => is_hashed(name).then(|| self.join(about, name)),
        }
    }
}
