//! How near a bundle is to the limit, for each kind of OLM that may unpack it.

use std::cmp::Reverse;

use crate::bundle::{self, Bundle};
use crate::finding::{Code, Finding};
use crate::pack::{Packed, stock};

const TOO_LARGE: Code = Code::error("too-large");
const TOO_LARGE_FOR_STOCK_OLM: Code = Code::warning("too-large-for-stock-olm");
const NEAR_LIMIT: Code = Code::warning("near-limit");
const NEEDS_GZIP: Code = Code::note("needs-gzip");

const NEAR_PERCENT: u64 = 90;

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

pub struct FileSize {
    pub name: String,
    pub raw_bytes: u64,
    pub stock_bytes: u64,
}

impl Size {
    pub fn of(bundle: &Bundle, packed: &Packed, icon: String) -> Result<Self, bundle::Error> {
        let estimate = stock::estimate(bundle)?;
        let mut files: Vec<_> = (estimate.entries.iter())
            .map(|entry| FileSize {
                name: entry.file.name().to_string_lossy().into_owned(),
                raw_bytes: entry.file.bytes,
                stock_bytes: entry.stored_bytes,
            })
            .collect();
        files.sort_by_key(|file| Reverse(file.stock_bytes));
        Ok(Self {
            limit: packed.options.limit,
            raw_bytes: files.iter().map(|file| file.raw_bytes).sum(),
            stock_bytes: estimate.stored_bytes(),
            stored_bytes: packed.stored_bytes(),
            icon_bytes: if icon.is_empty() { 0 } else { stock::stored_size(icon.as_bytes()) },
            files,
        })
    }

    pub fn findings(&self, packed: &Packed) -> Vec<Finding> {
        if let Err(refusal) = packed.ensure_it_fits() {
            return vec![TOO_LARGE.finding(refusal.cause, refusal.fix)];
        }
        let Self { limit, raw_bytes, stock_bytes, stored_bytes, .. } = *self;
        let mut findings = Vec::new();
        if stock_bytes > limit {
            findings.push(TOO_LARGE_FOR_STOCK_OLM.finding(
                format_args!(
                    "stock OLM would refuse the bundle: it takes about {stock_bytes} bytes there, above \
                     the limit of {limit}, though cpb fits it into {stored_bytes}"
                ),
                "publish the copy that `cpb fit SOURCE DEST` writes",
            ));
        } else if stock_bytes * 100 >= limit * NEAR_PERCENT {
            findings.push(NEAR_LIMIT.finding(
                format_args!("the bundle takes {}% of the size limit on stock OLM", stock_bytes * 100 / limit),
                "shrink the largest files or the icon, or make room with `cpb fit --all SOURCE DEST`",
            ));
        }
        if raw_bytes > limit {
            findings.push(NEEDS_GZIP.finding(
                format_args!(
                    "an OLM without gzip (before 0.19, or OpenShift before 4.9) would refuse the bundle: \
                     it has {raw_bytes} bytes uncompressed, above the limit of {limit}"
                ),
                "do not publish it for those releases (com.redhat.openshift.versions: v4.9)",
            ));
        }
        findings
    }
}
