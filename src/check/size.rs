//! How near a bundle is to the limit, for each kind of OLM that may unpack it.

use std::cell::Cell;
use std::cmp::Reverse;

use libdeflater::{CompressionLvl, Compressor};
use serde::Serialize;

use super::cache::Compressed;
use super::manifests::Manifests;
use super::{Finding, go_tools};
use crate::job::extract::pack::{self, Packed, stock};
use crate::olm::bundle::{self, Bundle, OPENSHIFT_KEY};
use crate::olm::configmap::{DATA_LIMIT, stored_bytes_of_gzip};
use crate::olm::etcd;
use crate::olm::release::{KubeVersion, Targets};
use crate::olm::unpacker::Unpacker;
use crate::report::codes::check as codes;

const NEAR_BYTES: u64 = (DATA_LIMIT * 90).div_ceil(100);
const FIRST_WITH_GZIP: KubeVersion = KubeVersion::of_openshift(9);

#[derive(Serialize)]
pub struct Size {
    pub limit: u64,
    /// Also what an OLM without gzip stores.
    pub raw_bytes: u64,
    /// An estimate of what stock OLM stores.
    pub stock_bytes: u64,
    /// What our Job stores, fitted if need be.
    pub stored_bytes: u64,
    /// The icon's share of `stock_bytes`.
    pub icon_bytes: u64,
    /// The largest first.
    pub files: Vec<FileSize>,
}

#[derive(Serialize)]
pub struct FileSize {
    pub name: String,
    pub raw_bytes: u64,
    pub stock_bytes: u64,
}

/// Compressing takes longer than all rules together, so without `wants_size` it goes only as far
/// as it takes to show that the bundle is not near a limit.
pub fn judge(
    bundle: &Bundle,
    manifests: &Manifests,
    unpacker: Unpacker,
    wants_size: bool,
) -> Result<(Option<Size>, Vec<Finding>), bundle::Error> {
    let raw_bytes = manifests.stored.iter().map(|(file, ..)| file.bytes).sum();
    if !wants_size && is_far_from_limits(bundle, manifests)? {
        return Ok((None, Vec::from_iter(needs_gzip(bundle, raw_bytes))));
    }
    let mut files = Vec::new();
    for (file, _, compressed) in &manifests.stored {
        let stock_bytes = measured(bundle, file, &compressed.estimate, stock::stored_size)?;
        let name = file.name().to_string_lossy().into_owned();
        files.push(FileSize { name, raw_bytes: file.bytes, stock_bytes });
    }
    files.sort_by_key(|file| Reverse(file.stock_bytes));
    let packed = pack::pack(bundle, pack::Options { gzip: true, fit: true, limit: DATA_LIMIT })?;
    let size = Size {
        limit: DATA_LIMIT,
        raw_bytes,
        stock_bytes: files.iter().map(|file| file.stock_bytes).sum(),
        stored_bytes: packed.stored_bytes(),
        icon_bytes: manifests.icon_bytes,
        files,
    };
    let findings = match refusal(&packed) {
        Some(refusal) => vec![refusal],
        None => {
            let on_stock = size.on_stock_olm().map(|finding| go_tools::graded(finding, unpacker));
            on_stock.into_iter().chain(needs_gzip(bundle, raw_bytes)).collect()
        }
    };
    Ok((Some(size), findings))
}

/// Replaces bounds with tighter ones, the largest file first, until their sum is low enough.
fn is_far_from_limits(bundle: &Bundle, manifests: &Manifests) -> Result<bool, bundle::Error> {
    type Measure = (fn(&Compressed) -> &Cell<Option<u64>>, fn(&[u8]) -> u64);
    const MEASURES: [Measure; 2] =
        [(|it| &it.at_most, stored_at_most), (|it| &it.estimate, stock::stored_size)];

    let uncompressed = |bytes: u64| stored_bytes_of_gzip((bytes + bytes / 100 + 30) as usize);
    let mut bounds: Vec<_> = (manifests.stored.iter())
        .map(|(file, _, known)| {
            let best = known.estimate.get().or(known.at_most.get());
            (best.unwrap_or(uncompressed(file.bytes)), *file, known)
        })
        .collect();
    bounds.sort_by_key(|&(bound, ..)| Reverse(bound));
    let mut total: u64 = bounds.iter().map(|(bound, ..)| bound).sum();
    for (cell, measure) in MEASURES {
        for (bound, file, known) in &mut bounds {
            if total >= NEAR_BYTES && known.estimate.get().is_none() {
                let tighter = measured(bundle, file, cell(known), measure)?;
                total = total - std::mem::replace(bound, tighter) + tighter;
            }
        }
    }
    let keys = manifests.stored.iter().map(|(_, key, _)| key.as_str());
    Ok(total < NEAR_BYTES && etcd::ensure_configmap_fits(keys, DATA_LIMIT).is_ok())
}

fn measured(
    bundle: &Bundle,
    file: &bundle::File,
    known: &Cell<Option<u64>>,
    measure: fn(&[u8]) -> u64,
) -> Result<u64, bundle::Error> {
    let bytes = match known.get() {
        Some(bytes) => bytes,
        None => measure(&bundle.content(file)?),
    };
    known.set(Some(bytes));
    Ok(bytes)
}

/// The fastest gzip, and a tenth more for text on which it happens to beat Go's.
fn stored_at_most(content: &[u8]) -> u64 {
    let mut compressor = Compressor::new(CompressionLvl::fastest());
    let mut room = vec![0; compressor.gzip_compress_bound(content.len())];
    let length = compressor.gzip_compress(content, &mut room).unwrap_or(room.len());
    stored_bytes_of_gzip(length + length / 10 + 5)
}

fn refusal(packed: &Packed) -> Option<Finding> {
    let keys = packed.entries.iter().map(|entry| entry.key.as_str());
    let in_etcd = || etcd::ensure_configmap_fits(keys, packed.stored_bytes());
    let refusal = packed.ensure_it_fits().and_then(|()| in_etcd()).err()?;
    Some(codes::TOO_LARGE.finding(refusal.cause, refusal.fix))
}

impl Size {
    fn on_stock_olm(&self) -> Option<Finding> {
        let [stock, limit, stored] = [self.stock_bytes, self.limit, self.stored_bytes];
        if self.stock_bytes > self.limit {
            return Some(codes::TOO_LARGE_FOR_STOCK_OLM.finding(
                format_args!(
                    "stock OLM would refuse the bundle: it takes about {stock} bytes there, above \
                     the limit of {limit}, though cpb fits it into {stored}"
                ),
                "publish the copy that `cpb fit SOURCE DEST` writes",
            ));
        }
        let percent = self.stock_bytes * 100 / self.limit;
        let mut message = format!("the bundle takes {percent}% of the size limit on stock OLM");
        if self.stock_bytes > stock::safe_bytes(self.limit) {
            message += ", by an estimate that is too close to tell whether it fits";
        }
        let fix = "shrink the largest files or the icon, or make room with `cpb fit --all SOURCE \
                   DEST`";
        (self.stock_bytes >= NEAR_BYTES).then(|| codes::NEAR_LIMIT.finding(message, fix))
    }
}

fn needs_gzip(bundle: &Bundle, raw_bytes: u64) -> Option<Finding> {
    let oldest = Targets::parse(&bundle.annotations.openshift_versions).oldest;
    (raw_bytes > DATA_LIMIT && oldest.is_none_or(|it| it < FIRST_WITH_GZIP)).then(|| {
        codes::NEEDS_GZIP.finding(
            format_args!(
                "an OLM without gzip (before 0.19, or OpenShift before 4.9) would refuse the bundle: \
                 it has {raw_bytes} bytes uncompressed, above the limit of {DATA_LIMIT}"
            ),
            format_args!("do not publish it for those releases ({OPENSHIFT_KEY}: v4.9)"),
        )
    })
}
