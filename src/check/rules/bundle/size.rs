//! How near a bundle is to the limit, for each kind of OLM that may unpack it.

use std::cell::Cell;
use std::cmp::Reverse;

use libdeflater::{CompressionLvl, Compressor};
use serde::Serialize;

use super::{Checked, stock_job, unpacking};
use crate::base::failure::Failure;
use crate::check::Sizes;
use crate::check::findings::{Finding, Findings};
use crate::job::extract::pack::{self, stock};
use crate::olm::bundle::{self, Bundle, OPENSHIFT_KEY};
use crate::olm::configmap::{DATA_LIMIT, stored_bytes_of_gzip};
use crate::olm::etcd;
use crate::olm::target::{Targets, table};
use crate::report::codes::{Severity, check as codes};

const NEAR_BYTES: u64 = (DATA_LIMIT * 90).div_ceil(100);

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

impl Size {
    pub fn is_near_limit(&self) -> bool {
        self.stock_bytes >= NEAR_BYTES
    }
}

#[derive(Serialize)]
pub struct FileSize {
    pub name: String,
    pub raw_bytes: u64,
    pub stock_bytes: u64,
}

/// An error means that the source could not be read. All else is a finding.
pub fn check(checked: &Checked, findings: &mut Findings) -> Result<Option<Size>, Failure> {
    measure(checked, findings).or_else(|error| {
        let finding = unpacking::finding_for(error)?;
        // Otherwise the file that cannot be read has been reported.
        if !checked.is_incomplete {
            findings.push(finding);
        }
        Ok(None)
    })
}

/// Compressing takes longer than all rules together, so unless the sizes are wanted it goes only as
/// far as it takes to show that the bundle is not near a limit.
fn measure(checked: &Checked, findings: &mut Findings) -> Result<Option<Size>, bundle::Error> {
    let Checked { bundle, stored, options, .. } = checked;
    let placed =
        |finding: Finding| finding.on(Targets::CLASSIC).in_file(&bundle.manifests_directory);
    let raw_bytes = stored.iter().map(|(file, ..)| file.bytes).sum();
    if options.sizes != Sizes::Always && is_far_from_limits(checked)? {
        findings.extend(needs_gzip(bundle, raw_bytes).into_iter().map(placed));
        return Ok(None);
    }
    let mut files = Vec::new();
    for (file, _, known) in stored {
        let stock_bytes = measured(bundle, file, &known.estimate, stock::stored_size)?;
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
        icon_bytes: checked.icon_bytes,
        files,
    };
    let keys = packed.entries.iter().map(|entry| entry.key.as_str());
    let fits_etcd = etcd::ensure_configmap_fits(keys, size.stored_bytes);
    if let Err(Failure { cause, fix, .. }) = packed.ensure_it_fits().and(fits_etcd) {
        findings.push(placed(codes::TOO_LARGE.finding(cause, fix)));
    } else {
        let graded = |finding| stock_job::graded(finding, options.target.unpacker);
        findings.extend(on_stock_olm(&size).map(graded).map(placed));
        findings.extend(needs_gzip(bundle, raw_bytes).into_iter().map(placed));
    }
    Ok(Some(size))
}

/// Replaces bounds with tighter ones, the largest file first, until their sum is low enough.
fn is_far_from_limits(Checked { bundle, stored, .. }: &Checked) -> Result<bool, bundle::Error> {
    let uncompressed = |bytes: u64| stored_bytes_of_gzip((bytes + bytes / 100 + 30) as usize);
    let mut bounds = Vec::new();
    for (file, _, known) in stored {
        let best = known.estimate.get().or(known.at_most.get());
        bounds.push((best.unwrap_or(uncompressed(file.bytes)), file, known));
    }
    bounds.sort_by_key(|&(bound, ..)| Reverse(bound));
    let mut total: u64 = bounds.iter().map(|(bound, ..)| bound).sum();
    // First by the fastest gzip, and only then by the slow, exact one.
    for is_rough in [true, false] {
        for (bound, file, known) in &mut bounds {
            if total >= NEAR_BYTES && known.estimate.get().is_none() {
                let tighter = if is_rough {
                    measured(bundle, file, &known.at_most, stored_at_most)?
                } else {
                    measured(bundle, file, &known.estimate, stock::stored_size)?
                };
                total = total - std::mem::replace(bound, tighter) + tighter;
            }
        }
    }
    let keys = stored.iter().map(|(_, key, _)| key.as_str());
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

fn on_stock_olm(&Size { stock_bytes, limit, stored_bytes, .. }: &Size) -> Option<Finding> {
    if stock_bytes < NEAR_BYTES {
        return None;
    }
    if stock_bytes > limit {
        let message = format!(
            "stock OLM would refuse the bundle: it takes about {stock_bytes} bytes there, \
             above the limit of {limit}, though cpb fits it into {stored_bytes}"
        );
        let fix = "publish the copy that `cpb fit SOURCE DEST` writes";
        return Some(codes::TOO_LARGE_FOR_STOCK_OLM.finding(message, fix));
    }
    let percent = stock_bytes * 100 / limit;
    let mut message = format!("the bundle takes {percent}% of the size limit on stock OLM");
    if stock_bytes > stock::safe_bytes(limit) {
        message += ", by an estimate that is too close to tell whether it fits";
    }
    let fix = "shrink the largest files or the icon, or make room with `cpb fit --all SOURCE DEST`";
    Some(codes::NEAR_LIMIT.finding(message, fix))
}

fn needs_gzip(bundle: &Bundle, raw_bytes: u64) -> Vec<Finding> {
    if raw_bytes <= DATA_LIMIT {
        return Vec::new();
    }
    let message = format!(
        "an OLM without gzip (before 0.19, or OpenShift before 4.9) would refuse the bundle: it \
         has {raw_bytes} bytes uncompressed, above the limit of {DATA_LIMIT}"
    );
    let fix = format!("do not publish it for those releases ({OPENSHIFT_KEY}: v4.9)");
    let note: Finding = codes::NEEDS_GZIP.finding(message, fix);
    let too_old = Targets::OPENSHIFT.and(Targets::before(table::GZIP_ON_OPENSHIFT));
    let mut findings = vec![note.clone().with_severity(Severity::Error).on(too_old)];
    if bundle.annotations.openshift_releases().is_none_or(|named| named.within(too_old).is_some()) {
        findings.push(note.on(Targets::KUBERNETES));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::OPENSHIFT_KEY;
    use crate::check::rules::tests::{CSV, annotations, assert_bundle};

    #[test]
    fn a_bundle_above_one_mebibyte_needs_an_olm_with_gzip() {
        let csv = format!("{CSV}#{}\n", "a".repeat(1 << 20));
        assert_bundle(&[("csv.yaml", &csv)], &["note needs-gzip manifests"]);
        for (range, expected) in [
            ("v4.9", &[][..]),
            ("v4.8", &["warning needs-gzip manifests"]),
            ("=v4.8", &["error needs-gzip manifests"]),
        ] {
            let metadata = annotations("a", &format!("  {OPENSHIFT_KEY}: {range}"));
            assert_bundle(
                &[("csv.yaml", &csv), ("metadata/annotations.yaml", &metadata)],
                expected,
            );
        }
    }
}
