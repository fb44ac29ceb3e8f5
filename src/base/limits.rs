//! The bounds on input. Each is far above what real input needs; `docs/limits.md` lists them.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// One file of a bundle.
pub const MAX_FILE_BYTES: u64 = 32 * MIB;
/// All files of a bundle together.
pub const MAX_BUNDLE_BYTES: u64 = 256 * MIB;
pub const MAX_BUNDLE_FILES: usize = 10_000;

/// The findings of one code that `check` lists; it counts the rest.
pub const MAX_FINDINGS_IN_A_FILE: usize = 20;
pub const MAX_FINDINGS_IN_A_BUNDLE: usize = 200;
/// The objects that `check` reads of one bundle, in all its files' documents.
pub const MAX_BUNDLE_OBJECTS: usize = 20_000;
/// A ClusterServiceVersion as JSON. OLM v1 stores none, so etcd's limit does not bound it.
pub const MAX_CSV_BYTES: u64 = 4 * MIB;
/// The fixed node ports of one Service that an upgrade compares.
pub const MAX_CLAIMS: usize = 100;
/// Each of what `upgrades` compares of one bundle: its rights, one for each verb on each resource;
/// its roles and bindings as JSON; and its images, webhooks and dependencies.
pub const MAX_COMPARED_BYTES: usize = 8 << 20;
/// The lengths of wildcard URLs that are tried on a right. With more, it may seem to be gained.
pub const MAX_URL_PREFIXES: usize = 16;
/// The versions of one CRD that `check` keeps.
pub const MAX_CRD_VERSIONS: usize = 100;
/// The schemas of all CRDs that are kept at once, with equal parts counted once.
pub const MAX_KEPT_SCHEMA_BYTES: usize = 256 << 20;
/// The parts of two CRDs' schemas that one rule compares, each as often as it does so.
pub const MAX_COMPARED_SCHEMA_BYTES: usize = 64 << 20;

/// The entries that a folder's channels get because `replaces` leads through them.
pub const MAX_IMPLIED_ENTRIES: usize = 100_000;
/// The channels that are tried for the subscribers of one that was removed.
pub const MAX_CHANNELS_TRIED: usize = 200;
/// The comparisons of a catalog's bundles with its compound constraints.
pub const MAX_CONSTRAINT_STEPS: usize = 200_000_000;
/// The operators of one namespace, with their dependencies, whose upgrades are predicted.
pub const MAX_RESOLVED_BUNDLES: usize = 1000;
/// The upgrades from a running version to its head.
pub const MAX_UPGRADE_STEPS: usize = 2000;

/// `annotations.yaml`, a kubeconfig, a token or a certificate file.
pub const MAX_SETTINGS_BYTES: u64 = 4 * MIB;

/// A ConfigMap that `kubectl get` saved. etcd holds none above 1.5 MiB.
pub const MAX_SAVED_CONFIGMAP_BYTES: u64 = 8 * MIB;

/// The wait for another run that is writing the same directory.
pub const MAX_LOCK_WAIT: Duration = Duration::from_secs(60);

/// Links followed in one path, as in Linux.
pub const MAX_LINK_HOPS: usize = 40;

pub const MAX_YAML_DEPTH: usize = 200;
/// The keys, values and aliases that are written in one YAML or JSON document, or merged in it.
pub const MAX_YAML_VALUES: u64 = 1_000_000;
/// The text that all aliases of one YAML document stand for.
pub const MAX_YAML_ALIAS_BYTES: u64 = 64 * MIB;

/// One answer of an API server.
pub const MAX_RESPONSE_BYTES: u64 = 32 * MIB;
/// The pages of one list of an API server.
pub const MAX_LIST_PAGES: usize = 2000;

/// An image's index, manifest or config. Registries take no more.
pub const MAX_MANIFEST_BYTES: u64 = 4 * MIB;
/// The answer of a registry's token service.
pub const MAX_TOKEN_BYTES: u64 = MIB / 4;
/// Indexes within indexes.
pub const MAX_INDEX_DEPTH: usize = 8;
/// The entries of an index and of all those within it.
pub const MAX_INDEX_ENTRIES: usize = 256;
pub const MAX_IMAGE_LAYERS: usize = 512;
pub const MAX_REDIRECTS: usize = 10;
/// So much of a layer has to arrive within a registry's timeout.
pub const LAYER_STEP_BYTES: u64 = MIB / 4;
/// The manifests and configs that are kept, so as not to fetch them again.
pub const MAX_KEPT_DOCUMENT_BYTES: usize = 32 << 20;

/// The headers of one tar entry, with its long names and extended attributes.
pub const MAX_TAR_HEADER_BYTES: u64 = MIB;
/// What follows the end of a tar.
pub const MAX_TAR_PADDING_BYTES: u64 = 64 * MIB;
/// A tar that comes through a pipe, and so is copied to a temporary file.
pub const MAX_PIPED_BYTES: u64 = 32 * 1024 * MIB;
/// A path or a link's target in a tar, as in Linux.
pub const MAX_PATH_BYTES: usize = 4096;
/// The entries of a tar, or of all layers of an image, with the directories that they imply.
pub const MAX_TREE_ENTRIES: u64 = 500_000;
/// Their file names and link targets together.
pub const MAX_TREE_NAME_BYTES: u64 = 32 * MIB;
/// The directories and links on the way to them, which bounds the time that they take.
pub const MAX_TREE_STEPS: u64 = 5_000_000;
/// A long name takes longer to look up, so each so many of its bytes count as another step.
pub const TREE_STEP_BYTES: u64 = 16;
/// What an audit remembers of one image's programs, scripts and settings.
pub const MAX_AUDIT_KEPT_BYTES: usize = 64 << 20;
/// How far a file is searched for the `schema` that makes it a catalog's.
pub const MAX_SNIFFED_BYTES: u64 = 32 * MIB;
/// How far into an ELF file of a layer the tables of its dynamic section may lie.
pub const MAX_ELF_SPILL_BYTES: u64 = 2048 * MIB;

/// One blob of a file-based catalog. A bundle's may hold its manifests.
pub const MAX_CATALOG_BLOB_BYTES: usize = 64 << 20;
pub const MAX_CATALOG_FILE_BYTES: u64 = 2048 * MIB;
/// All files of a catalog together.
pub const MAX_CATALOG_BYTES: u64 = 8192 * MIB;
/// The files and directories in a catalog's folder, with those that are ignored.
pub const MAX_CATALOG_FILES: usize = 200_000;
pub const MAX_CATALOG_PATH_DEPTH: usize = 64;
/// The names, edges and requirements that are kept: those of some 100,000 real bundles.
pub const MAX_CATALOG_KEPT_BYTES: usize = 512 << 20;
/// The flaws of a catalog that are listed; the rest are counted.
pub const MAX_CATALOG_FLAWS: usize = 1000;
/// All `.indexignore` files of a catalog together.
pub const MAX_IGNORE_BYTES: u64 = MIB;
/// The comparisons of their patterns' characters with those of the paths.
pub const MAX_IGNORE_STEPS: u64 = 200_000_000;

/// Compressed layers may grow this many times...
pub const MAX_EXPANSION_RATIO: u64 = 200;
/// ...and by this much more, for files of zeros.
pub const EXPANSION_GRACE_BYTES: u64 = 512 * MIB;
/// The holes that are read from the sparse files of one tar.
pub const MAX_SPARSE_BYTES: u64 = 256 * MIB;
/// The history that a zstd frame may ask us to hold. Image tools use 8 to 32 MiB.
pub const MAX_ZSTD_WINDOW_BYTES: u64 = 64 * MIB;

/// One file or pipe of a saved dump, and all JSON and YAML files of a folder or an archive.
pub const MAX_DUMP_BYTES: u64 = 4096 * MIB;
/// The files and directories in a dump's folder or archive.
pub const MAX_DUMP_FILES: usize = 200_000;
/// The paths of an archive's files, and its links' targets, together.
pub const MAX_DUMP_NAME_BYTES: usize = 64 << 20;
/// The directories in one of those paths. A must-gather has 9.
pub const MAX_DUMP_PATH_DEPTH: usize = 64;
/// All of a dump's archive once it is decompressed, with its logs and whatever else it holds.
pub const MAX_DUMP_ARCHIVE_BYTES: u64 = 32 * 1024 * MIB;
/// The ends of an archive's logs, compressed, which are kept until its pods are known.
pub const MAX_DUMP_KEPT_LOG_BYTES: usize = 64 << 20;
/// Kubernetes is tested with 10,000.
pub const MAX_DUMP_NAMESPACES: usize = 50_000;
/// One object of a dump, or one line of a log in it. etcd holds no object above 1.5 MiB.
pub const MAX_DUMP_OBJECT_BYTES: u64 = 16 * MIB;
/// The keys and values of one object, with aliases expanded.
pub const MAX_DUMP_OBJECT_VALUES: u64 = 400_000;
pub const MAX_DUMP_JSON_DEPTH: usize = 120;
/// The objects of a dump that concern installs, and so are kept in memory.
pub const MAX_DUMP_KEPT_OBJECTS: usize = 100_000;
/// The data of the bundles in a dump that is kept, in case one of them has to be checked.
pub const MAX_KEPT_BUNDLE_BYTES: u64 = 32 * MIB;
/// The CRDs and custom resources of a dump that `upgrades` keeps whole, as JSON.
pub const MAX_KEPT_WHOLE_BYTES: usize = 256 << 20;
/// The end of a container's log that is kept. A Go crash puts its reason above a long trace.
pub const LOG_TAIL_BYTES: usize = 32 << 10;

/// What a kubeconfig's exec plugin or a registry's credential helper prints.
pub const MAX_CREDENTIAL_BYTES: u64 = MIB;
