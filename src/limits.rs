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
/// The scalars, collections and aliases that are written in one YAML or JSON document.
pub const YAML_NODES: u64 = 1_000_000;
/// The different values of one document that is to be re-encoded.
pub const DISTINCT_YAML_NODES: usize = 400_000;
/// The text that all aliases of one YAML document stand for.
pub const YAML_ALIAS_BYTES: u64 = 64 * MIB;

/// One answer of an API server.
pub const RESPONSE_BYTES: u64 = 32 * MIB;

/// An image's index, manifest or config. Registries take no more.
pub const MANIFEST_BYTES: u64 = 4 * MIB;
/// The answer of a registry's token service.
pub const TOKEN_BYTES: u64 = MIB / 4;
/// Indexes within indexes.
pub const INDEX_DEPTH: usize = 8;
/// The entries of an index and of all those within it.
pub const INDEX_ENTRIES: usize = 256;
pub const IMAGE_LAYERS: usize = 512;
pub const REDIRECTS: usize = 10;

/// The headers of one tar entry, with its long names and extended attributes.
pub const TAR_HEADER_BYTES: u64 = MIB;
/// A path or a link's target in a tar, as in Linux.
pub const PATH_BYTES: usize = 4096;
/// The entries of a tar, or of all layers of an image, with the directories that they imply.
pub const TREE_ENTRIES: u64 = 500_000;
/// Their file names and link targets together.
pub const TREE_NAME_BYTES: u64 = 32 * MIB;
/// The directories and links on the way to them, which bounds the time that they take.
pub const TREE_STEPS: u64 = 5_000_000;
/// A long name takes longer to look up, so each so many of its bytes count as another step.
pub const TREE_STEP_BYTES: u64 = 16;
/// The different ELF loaders and `#!` programs that its files name.
pub const INTERPRETERS: u16 = 4096;

/// Compressed layers may grow this many times...
pub const EXPANSION_RATIO: u64 = 200;
/// ...and by this much more, for files of zeros.
pub const EXPANSION_GRACE_BYTES: u64 = 512 * MIB;
/// The holes that are read from the sparse files of one tar.
pub const SPARSE_BYTES: u64 = 256 * MIB;
/// The history that a zstd frame may ask us to hold. Image tools use 8 to 32 MiB.
pub const ZSTD_WINDOW_BYTES: u64 = 64 * MIB;

/// One file or pipe of a saved dump, and all JSON and YAML files of a folder together.
pub const DUMP_BYTES: u64 = 4096 * MIB;
/// The files and directories in a dump's folder.
pub const DUMP_FILES: usize = 200_000;
/// One object of a dump, or one line of a log in it. etcd holds no object above 1.5 MiB.
pub const DUMP_OBJECT_BYTES: u64 = 16 * MIB;
/// The keys and values of one object, with aliases expanded.
pub const DUMP_OBJECT_VALUES: u64 = 400_000;
pub const DUMP_JSON_DEPTH: usize = 120;
/// The objects of a dump that bear on installs, and so are kept in memory.
pub const DUMP_KEPT_OBJECTS: usize = 100_000;
/// The end of a container's log that is kept. A Go crash puts its reason above a long trace.
pub const LOG_TAIL_BYTES: usize = 32 << 10;

/// What a kubeconfig's exec plugin prints.
pub const CREDENTIAL_BYTES: u64 = MIB;
