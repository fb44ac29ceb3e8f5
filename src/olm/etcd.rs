//! What etcd stores at most, which the API server does not check beforehand.

use crate::base::failure::{Exit, Failure};

/// Its default `--max-request-bytes`.
pub const OBJECT_LIMIT: u64 = 1_572_864;

/// Protobuf's tags and lengths around a key and its value.
const ENTRY_OVERHEAD: u64 = 7;
/// The name, label, owner and annotations of a bundle's ConfigMap.
const METADATA_BYTES: u64 = 1500;

/// The API server's limit of 1 MiB counts a ConfigMap's values alone, but etcd holds its keys too.
pub fn ensure_configmap_fits<'k>(
    keys: impl ExactSizeIterator<Item = &'k str>,
    value_bytes: u64,
) -> Result<(), Failure> {
    let count = keys.len() as u64;
    let key_bytes: u64 = keys.map(|key| key.len() as u64 + ENTRY_OVERHEAD).sum();
    let total = METADATA_BYTES + key_bytes + value_bytes;
    if total <= OBJECT_LIMIT {
        return Ok(());
    }
    let cause = format!(
        "with its {count} keys the ConfigMap takes about {total} bytes, above etcd's limit of \
         {OBJECT_LIMIT}"
    );
    let fix = "give the manifests shorter file names, or have fewer of them";
    Err(Failure::new(Exit::TooLarge, cause, fix))
}
