//! The bounds on input. Each is far above what real input needs; `docs/limits.md` lists them.

pub const MIB: u64 = 1 << 20;

/// One file of a bundle.
pub const FILE_BYTES: u64 = 32 * MIB;
/// All files of a bundle together.
pub const BUNDLE_BYTES: u64 = 256 * MIB;
pub const BUNDLE_FILES: usize = 10_000;

/// `annotations.yaml`, a kubeconfig, a token or a certificate file.
pub const SETTINGS_BYTES: u64 = 4 * MIB;

/// Links followed in one path, as in Linux.
pub const LINK_HOPS: usize = 40;

pub const YAML_DEPTH: usize = 200;
/// The text that all aliases of one YAML document stand for.
pub const YAML_ALIAS_BYTES: u64 = 64 * MIB;

/// One answer of an API server.
pub const RESPONSE_BYTES: u64 = 32 * MIB;
