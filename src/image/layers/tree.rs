//! Layers as a [`Tree`], with a bounded part of their content in memory.
//!
//! A small image is cached whole after one pass. In a large one, a file that is not cached costs
//! another pass over its layer, which also collects the files that are likely to be read next.
//! Files that are streamed together share one pass.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::mem;
use std::path::{Path, PathBuf};

use super::tar::{self, MemberKind};
use super::{ExpansionBudget, Layers, NodeKind, Overlay};
use crate::base::failure::Failure;
use crate::base::limits;
use crate::base::tree::{Access, Entry, OnFile, Tree, over_limit};

const MAX_CACHE_BYTES: u64 = 32 * limits::MIB;
/// What caching a file costs beside its content.
const OVERHEAD_BYTES: u64 = 128;

/// Where a file's content is, in the order of reading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Address {
    layer: u32,
    offset: u64,
}

/// The memory that is left for content.
struct FreeMemory(u64);

impl FreeMemory {
    fn take(&mut self, bytes: u64) -> bool {
        let Some(left) = self.0.checked_sub(bytes.saturating_add(OVERHEAD_BYTES)) else {
            return false;
        };
        self.0 = left;
        true
    }
}

pub struct LayerTree {
    layers: Box<dyn Layers>,
    overlay: Overlay<Address>,
    cache: RefCell<BTreeMap<Address, Vec<u8>>>,
    /// After one, no layer is read again: each attempt may cost a registry's whole timeout.
    failure: OnceCell<Failure>,
}

impl LayerTree {
    pub fn new(layers: Box<dyn Layers>) -> Result<Self, Failure> {
        let (mut cache, mut free) = (BTreeMap::new(), FreeMemory(MAX_CACHE_BYTES));
        let overlay = Overlay::from_layers(&*layers, |file| {
            let address = Address { layer: file.layer as u32, offset: file.member.offset };
            if free.take(file.bytes) {
                cache.insert(address, read_whole(file.content, file.bytes)?);
            }
            Ok(address)
        })?;
        Ok(Self { layers, overlay, cache: RefCell::new(cache), failure: OnceCell::new() })
    }

    /// Replaces the cache with `file`, its siblings, and then what follows it in its layer.
    fn fetch(&self, file: &Path, bytes: u64, address: Address) -> io::Result<()> {
        if let Some(failure) = self.failure() {
            return Err(io::Error::other(failure));
        }
        self.cache.take();
        let mut free = FreeMemory(MAX_CACHE_BYTES.saturating_sub(bytes));
        let mut wanted = BTreeMap::from([(address, bytes)]);
        let mut siblings: Vec<_> = self.overlay.children(file.parent().unwrap_or(file))?.collect();
        let earlier = siblings.partition_point(|&(name, _)| Some(name) < file.file_name());
        siblings.rotate_left(earlier);
        for (_, node) in siblings {
            if let NodeKind::File { bytes, facts } = node.kind
                && !wanted.contains_key(&facts)
                && free.take(bytes)
            {
                wanted.insert(facts, bytes);
            }
        }

        let mut cache = BTreeMap::new();
        let budget = ExpansionBudget::default();
        let is_needed =
            |layer: &usize| wanted.keys().any(|address| address.layer as usize == *layer);
        for layer in (0..self.layers.count()).filter(is_needed) {
            let mut visit = |member: &tar::Member, content: &mut dyn Read| {
                let here = Address { layer: layer as u32, offset: member.offset };
                if let MemberKind::Own(Entry::File { bytes }) = member.kind
                    && (wanted.get(&here) == Some(&bytes) || here > address && free.take(bytes))
                {
                    cache.insert(here, read_whole(content, bytes)?);
                }
                Ok(())
            };
            if let Err(failure) = tar::walk_layer(&*self.layers, layer, &budget, &mut visit) {
                return Err(io::Error::other(self.failure.get_or_init(|| failure).clone()));
            }
        }
        self.cache.replace(cache);
        Ok(())
    }
}

fn read_whole(content: &mut dyn Read, bytes: u64) -> io::Result<Vec<u8>> {
    let mut whole = Vec::with_capacity(bytes as usize);
    content.read_to_end(&mut whole)?;
    Ok(whole)
}

/// A content passes only once, so several files can have it only from memory.
fn hand_over(
    content: &mut dyn Read,
    bytes: u64,
    indexes: &[usize],
    on_file: OnFile,
) -> io::Result<()> {
    if let [only] = *indexes {
        on_file(only, Ok(content));
        return Ok(());
    }
    let whole = if bytes <= MAX_CACHE_BYTES { Some(read_whole(content, bytes)?) } else { None };
    for &index in indexes {
        match &whole {
            Some(whole) => on_file(index, Ok(&mut &whole[..])),
            None => on_file(index, Err(over_limit(MAX_CACHE_BYTES))),
        }
    }
    Ok(())
}

fn changed() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it has changed")
}

impl Tree for LayerTree {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match path.file_name() {
            Some(_) => Ok(self.overlay.node(path)?.kind.entry()),
            None => self.overlay.real_path(path).map(|_| Entry::Directory),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.overlay.children(directory)?.map(|(name, _)| name.to_owned()).collect())
    }

    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let (bytes, &address) = self.overlay.file(file)?;
        if bytes > limit {
            return Err(over_limit(limit));
        }
        if !self.cache.borrow().contains_key(&address) {
            self.fetch(file, bytes, address)?;
        }
        let cache = self.cache.borrow();
        let content = cache.get(&address).filter(|content| content.len() as u64 == bytes);
        content.cloned().ok_or_else(changed)
    }

    fn stream(&self, files: &[PathBuf], on_file: OnFile) -> Result<(), Failure> {
        self.failure().map_or(Ok(()), Err)?;
        // Links make one content serve several files.
        let mut wanted: BTreeMap<Address, Vec<usize>> = BTreeMap::new();
        for (index, file) in files.iter().enumerate() {
            match self.overlay.file(file) {
                Ok((_, address)) => match self.cache.borrow().get(address) {
                    Some(content) => on_file(index, Ok(&mut &content[..])),
                    None => wanted.entry(*address).or_default().push(index),
                },
                Err(error) => on_file(index, Err(error)),
            }
        }
        let budget = ExpansionBudget::default();
        for layer in 0..self.layers.count() {
            if !wanted.keys().any(|address| address.layer as usize == layer) {
                continue;
            }
            let mut visit = |member: &tar::Member, content: &mut dyn Read| {
                let here = Address { layer: layer as u32, offset: member.offset };
                match (&member.kind, wanted.get_mut(&here)) {
                    (&MemberKind::Own(Entry::File { bytes }), Some(indexes)) => {
                        hand_over(content, bytes, &mem::take(indexes), on_file)
                    }
                    _ => Ok(()),
                }
            };
            tar::walk_layer(&*self.layers, layer, &budget, &mut visit)
                .map_err(|failure| self.failure.get_or_init(|| failure).clone())?;
        }
        for &index in wanted.values().flatten() {
            on_file(index, Err(changed()));
        }
        Ok(())
    }

    fn failure(&self) -> Option<Failure> {
        self.failure.get().cloned()
    }

    fn mode(&self, file: &Path) -> Option<u32> {
        let access = self.access(&self.overlay.real_path(file).ok()?)?;
        Some(u32::from(access.mode) & 0o777)
    }

    fn access(&self, path: &Path) -> Option<Access> {
        Some(self.overlay.node(path).ok()?.access)
    }

    fn find(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        // A directory that is not there holds nothing.
        let _ = self.overlay.walk(directory, |path, _| {
            if path.ends_with(name) && found.len() < limits::MAX_BUNDLE_FILES {
                found.push(path.to_owned());
            }
        });
        found
    }

    fn resolve(&self, path: &Path) -> io::Result<(PathBuf, Entry)> {
        let real = self.overlay.real_path(path)?;
        let entry = self.entry(&real)?;
        Ok((real, entry))
    }
}
