//! The findings of `cpb check`.

codes! {
    /// There is no bundle.
    ///
    /// A bundle is a directory or an image with `manifests/` and `metadata/annotations.yaml`. An
    /// operator's or a catalog's image is not one. Name the bundle itself.
    Error NO_BUNDLE = "no-bundle";

    /// An image or a tar holds more than one bundle.
    ///
    /// The Job cannot know which of them is meant. Keep one, at `/manifests` and `/metadata`.
    Error SEVERAL_BUNDLES = "several-bundles";

    /// `annotations.yaml` is missing or empty.
    ///
    /// It names the bundle's package and channels. List the
    /// `operators.operatorframework.io.bundle.*` keys under `annotations:` in
    /// `metadata/annotations.yaml`.
    Error NO_ANNOTATIONS = "no-annotations";

    /// `annotations.yaml` is invalid YAML, or contradicts itself.
    ///
    /// The Job fails on it. Correct the line that the finding names, and give each key once, with
    /// one string.
    Error INVALID_ANNOTATIONS = "invalid-annotations";

    /// The manifests directory is missing, empty or a file.
    ///
    /// Put the manifests in the directory that the `manifests.v1` annotation names, which is
    /// usually `manifests/`.
    Error NO_MANIFESTS = "no-manifests";

    /// The manifests directory has a subdirectory with files.
    ///
    /// A ConfigMap is flat, so the Job fails. Move the files up one level, or out of the bundle.
    Error SUBDIRECTORY = "subdirectory";

    /// A link or the manifests annotation leads out of the bundle.
    ///
    /// What it leads to is not in the bundle's image. Replace the link with a copy, or correct the
    /// annotation.
    Error OUTSIDE_BUNDLE = "outside-bundle";

    /// A link's target does not exist.
    ///
    /// The Job fails on it. Replace the link with a copy of its content.
    Error DANGLING_LINK = "dangling-link";

    /// The bundle has a pipe, a socket or a device.
    ///
    /// Only regular files can be stored. Remove it.
    Error NOT_A_FILE = "not-a-file";

    /// A file, or a folder that may hold bundles, cannot be read.
    ///
    /// Make it readable by every user (`chmod -R a+rX`), since the Job does not run as its owner.
    Error UNREADABLE = "unreadable";

    /// The input exceeds one of cpb's limits.
    ///
    /// The limits are far above what fits a ConfigMap. Keep only the operator's manifests in the
    /// bundle.
    Error PAST_LIMIT = "past-limit";

    /// Kubernetes cannot decode a manifest's first document.
    ///
    /// OLM silently skips such a file. Correct the YAML at or just above the line that the finding
    /// names.
    Error INVALID_YAML = "invalid-yaml";

    /// A manifest is saved as UTF-16.
    ///
    /// OLM cannot decode it, and silently skips it. Save it as UTF-8.
    Error UTF_16 = "utf-16";

    /// A manifest has only comments or blank lines, at all or before its first `---`.
    ///
    /// OLM takes that for an object with no kind, and fails the install with `could not infer GVK`.
    /// Move it below the `---`, or remove the file.
    Error EMPTY_FIRST_DOCUMENT = "empty-first-document";

    /// There is no ClusterServiceVersion.
    ///
    /// OLM makes no InstallPlan without one. Add it as the first document of a manifest. This is
    /// not reported while a manifest cannot be decoded.
    Error NO_CSV = "no-csv";

    /// A CRD that the ClusterServiceVersion owns is absent.
    ///
    /// The operator would stay Pending. Add the CRD as the first document of a manifest, or list it
    /// under `required` instead.
    Error MISSING_CRD = "missing-crd";

    /// The bundle names no package.
    ///
    /// No catalog can list it. Set `operators.operatorframework.io.bundle.package.v1` in
    /// `annotations.yaml`.
    Error NO_PACKAGE = "no-package";

    /// The image has its bundle under `/bundle` or `/util`.
    ///
    /// OLM mounts empty volumes there, so the Job finds nothing. Copy the bundle to `/manifests`
    /// and `/metadata`.
    Error HIDDEN_BY_VOLUME = "hidden-by-volume";

    /// The bundle is too large for its ConfigMap, even when fitted.
    ///
    /// It has to fit one ConfigMap, which with its keys has to fit etcd's 1.5 MiB. Shorten CRD
    /// descriptions, the icon or the file names, or move CRDs to a bundle of their own.
    Error TOO_LARGE = "too-large";

    /// One object is above etcd's 1.5 MiB as JSON, or a ConfigMap or a Secret is above 1 MiB.
    ///
    /// The API server stores it expanded, so re-encoding cannot help. Shorten its descriptions, or
    /// drop a version.
    Error OBJECT_TOO_LARGE = "object-too-large";

    /// One of several sources cannot be opened.
    ///
    /// The others are still checked. Correct its name, or fix the registry error that the finding
    /// quotes.
    Error CANNOT_OPEN = "cannot-open";

    /// Kubernetes' reader drops a manifest's last line.
    ///
    /// It does so with a line of 4,096 bytes, or a multiple, that has no line feed, and OLM then
    /// installs an object without it. End the file with a line feed.
    Error LOST_LAST_LINE = "lost-last-line";

    /// A value has a type that its field cannot take.
    ///
    /// With a ClusterServiceVersion OLM makes no InstallPlan, and only its log says why; with
    /// another object the plan fails. YAML does not read `false`, `8080` and `1.20` as strings, so
    /// put them in quotes.
    Error WRONG_TYPE = "wrong-type";

    /// A version, a release or a dependency's range cannot be parsed.
    ///
    /// OLM makes no InstallPlan. Write three numbers in a string, with anything further after a `-`
    /// or a `+`.
    Error INVALID_VERSION = "invalid-version";

    /// An amount of CPU, memory or storage is not a valid quantity.
    ///
    /// OLM cannot decode the ClusterServiceVersion, and makes no InstallPlan. Write a number with
    /// one of Kubernetes' suffixes, such as `500m` or `128Mi`; `MB` and `mi` are not among them.
    Error INVALID_QUANTITY = "invalid-quantity";

    /// A required field is missing or empty.
    ///
    /// OLM or the API server refuses the object. Give the field that the finding names a value, and
    /// check its spelling and its indentation.
    Error MISSING_FIELD = "missing-field";

    /// A field has a value that is not allowed there.
    ///
    /// OLM or the API server refuses the object. The finding names the field and what it may hold.
    Error INVALID_VALUE = "invalid-value";

    /// A name or a key has a form or a length that Kubernetes refuses.
    ///
    /// OLM also makes names from those in the ClusterServiceVersion, such as that of a webhook's
    /// Service. Rename it by the rule in the finding.
    Error INVALID_NAME = "invalid-name";

    /// A label's key or value is invalid.
    ///
    /// OLM puts the name of the ClusterServiceVersion in a label on what it creates, so that name
    /// too may have only 63 characters. Correct or shorten it.
    Error INVALID_LABEL = "invalid-label";

    /// A list has two entries that must differ.
    ///
    /// The API server refuses two environment variables, volumes, containers or ports of one name,
    /// and OLM two install modes of one type. Keep one.
    Error DUPLICATE_ENTRY = "duplicate-entry";

    /// An object's annotations are above 256 KiB.
    ///
    /// The API server refuses it. Shorten the largest, which is often `alm-examples`.
    Error ANNOTATIONS_TOO_LARGE = "annotations-too-large";

    /// A manifest has something that only a cluster should set.
    ///
    /// The API server creates no object with a `resourceVersion`, and updates none with another
    /// `uid`. OLM takes a ClusterServiceVersion with `olm.copiedFrom` or another namespace's
    /// `olm.operatorNamespace` for a copy. Remove it. It is a warning where that may not happen.
    Error EXPORTED_OBJECT = "exported-object";

    /// A CRD's schema is not structural, or refuses its own default.
    ///
    /// The API server refuses the CRD. Give each version an `openAPIV3Schema` and each field in it
    /// a type, or regenerate it with controller-gen.
    Error INVALID_SCHEMA = "invalid-schema";

    /// A manifest is of a kind that OLM does not install.
    ///
    /// The InstallPlan fails with `the InstallPlan contains invalid data`, and OLM v1 refuses the
    /// bundle. Deployments and webhooks belong in the ClusterServiceVersion; let the operator
    /// create anything else. Older releases of OpenShift install fewer kinds.
    Error UNSUPPORTED_KIND = "unsupported-kind";

    /// The operator supports no install mode.
    ///
    /// It fails in every OperatorGroup. Set `supported: true` on at least one of
    /// `spec.installModes`.
    Error NO_INSTALL_MODE = "no-install-mode";

    /// OLM refuses one of the operator's webhooks.
    ///
    /// Each needs a Deployment of the operator, and a name of its own. A conversion webhook needs
    /// AllNamespaces alone, and CRDs that the operator owns. No rule may cover all groups, OLM's
    /// own, or webhook configurations. It is a warning where the operator installs, but the webhook
    /// is never called.
    Error INVALID_WEBHOOK = "invalid-webhook";

    /// The ClusterServiceVersion owns a version or a kind that its CRD lacks.
    ///
    /// `opm render` refuses the bundle. Make the entry under `owned` agree with the CRD, or remove
    /// it.
    Error MISSING_CRD_VERSION = "missing-crd-version";

    /// The ClusterServiceVersion owns a version that its CRD does not serve.
    ///
    /// The operator stays Pending. Remove the entry under `owned`, or serve that version. Only a
    /// CRD's last entry counts.
    Error UNSERVED_CRD_VERSION = "unserved-crd-version";

    /// The API server would store a CRD, but never serve it.
    ///
    /// OLM waits for it. Give it names that no other CRD of its group has, and remove a placeholder
    /// `caBundle`, which Kubernetes accepted before 1.31. OLM v1 waits for no CRD, so there it is
    /// a warning.
    Error CRD_NOT_ESTABLISHED = "crd-not-established";

    /// `opm render` or `opm validate` refuses the bundle.
    ///
    /// It then gets into no catalog. The usual causes are a comment above the `---` of
    /// `annotations.yaml`, and a related image that is no image's name. For an image whose bundle
    /// is not at `/`, it is a warning with `--unpacker cpb`.
    Error OPM_REFUSES = "opm-refuses";

    /// The bundle uses an API that Kubernetes has removed.
    ///
    /// The install fails on the release that the finding names, and on later ones. Migrate the
    /// manifest, or the entry of `nativeAPIs`. It is a note where the bundle's own releases end
    /// earlier.
    Error REMOVED_API = "removed-api";

    /// The bundle needs an API that is not served.
    ///
    /// Either no cluster can have that `apiVersion`, native API or required CRD, or the target does
    /// not. Correct it, or install what serves it first.
    Error MISSING_API = "missing-api";

    /// The target release is older than the operator's `minKubeVersion`.
    ///
    /// The operator stays Pending. Upgrade the cluster, name a newer release with `--kube-version`,
    /// or lower the field.
    Error KUBE_TOO_OLD = "kube-too-old";

    /// The cluster refuses an object that OLM would create.
    ///
    /// This is the API server's own answer to a dry run, with its admission policies and the cost
    /// of CEL rules. Fix the error that its message reports.
    Error REFUSED_BY_CLUSTER = "refused-by-cluster";

    /// The operator's pods violate a level of Pod Security that the namespace has.
    ///
    /// OLM creates the Deployment, which then gets no pod. Set what the finding names in the
    /// `securityContext`, or use a namespace with a lower level. It is a warning where the
    /// namespace only warns, or where no pod could be tried.
    Error VIOLATES_POD_SECURITY = "violates-pod-security";

    /// A CRD drops a version that the cluster has stored objects in.
    ///
    /// OLM refuses the update with `risk of data loss`. Keep the version, or migrate the objects
    /// and take it out of the CRD's `status.storedVersions`.
    Error DROPS_STORED_VERSION = "drops-stored-version";

    /// A file's name is not a valid ConfigMap key, or collides with another.
    ///
    /// Stock OLM lets files with one key overwrite each other, and fails on a key that is too long
    /// or starts with `..`. Name each file with letters, digits, `-`, `_` and `.` alone. It is a
    /// warning where only the key changes, and with `--unpacker cpb`.
    Error RENAMED_KEY = "renamed-key";

    /// The Job's user may not read a file of the image.
    ///
    /// Run `chmod -R a+rX` on the bundle before you build its image. It is a warning for a
    /// directory or a tar, whose image is yet to be built, and where only OpenShift's users are
    /// denied.
    Error PRIVATE_FILE = "private-file";

    /// A manifest is named `annotations.yaml`.
    ///
    /// Every file of that name is left out of the ConfigMap, and stock OLM's Job fails on one that
    /// holds no annotations. Rename it. It is a warning where the Job goes on.
    Error NOT_STORED = "not-stored";

    /// Only cpb's unpack Job can store the bundle.
    ///
    /// OLM's own tools refuse it. Publish the copy that `cpb fit` writes. It is a warning with
    /// `--unpacker cpb`.
    Error TOO_LARGE_FOR_STOCK_OLM = "too-large-for-stock-olm";

    /// OLM would take the bundle, but the operator would not start.
    ///
    /// The API server would refuse its Deployment, its pod or its APIService, or the kubelet could
    /// never make that pod ready. Correct the field that the finding names. A `minKubeVersion`
    /// needs three numbers.
    Error WILL_NOT_START = "will-not-start";

    /// The operator's version is missing, or it or `olm.skipRange` is not strictly semantic.
    ///
    /// OLM tolerates a `v`, leading zeros and a missing number, but `opm` neither validates nor
    /// serves a catalog that has such a bundle. Write it as `1.2.0`. For the range it is a warning,
    /// since a file-based catalog has its own.
    Error LOOSE_VERSION = "loose-version";

    /// `annotations.yaml` repeats a key, gives one a list or a map, or has an empty manifests
    /// directory.
    ///
    /// Stock OLM's unpack Job fails on it. Give each key once, with one string. It is a warning
    /// with `--unpacker cpb`.
    Error STOCK_ANNOTATION = "stock-annotation";

    /// The manifests directory has an empty subdirectory.
    ///
    /// Stock OLM's unpack Job fails on it. Remove it. It is a warning with `--unpacker cpb`.
    Error EMPTY_SUBDIRECTORY = "empty-subdirectory";

    /// A link leads out of the manifests directory, or `annotations.yaml` is a link.
    ///
    /// Stock OLM copies the link without its target, and then fails. Replace it with a copy of its
    /// content. It is a warning with `--unpacker cpb`.
    Error LINK_LEAVES_MANIFESTS = "link-leaves-manifests";

    /// There is a second `annotations.yaml`.
    ///
    /// Stock OLM's unpack Job fails on one that holds no annotations, and takes the manifests from
    /// where the last one says. Rename it, or keep it out of the image. It is a warning where that
    /// does no harm, and with `--unpacker cpb`.
    Error SECOND_ANNOTATIONS = "second-annotations";

    /// The bundle's image has a WORKDIR.
    ///
    /// Stock OLM copies the bundle to a directory below it, where the next step does not look.
    /// Remove it from the Dockerfile. It is a warning with `--unpacker cpb`.
    Error WORKDIR = "workdir";

    /// The bundle's image is an index without linux/amd64.
    ///
    /// No amd64 node can pull it, nor `opm` on one. A bundle has nothing to run, so push one image
    /// with no index. It is a warning where the operator's labels claim only other architectures.
    Error NO_AMD64 = "no-amd64";

    /// `opm validate` refuses a file-based catalog.
    ///
    /// `opm serve` then does not start, so one such flaw takes all packages of the catalog with it.
    /// Correct the blob at the line that the finding names.
    Error INVALID_CATALOG = "invalid-catalog";

    /// A Deployment's selector differs from that of an earlier version.
    ///
    /// Kubernetes does not let a selector change, not even the order of its expressions, so the
    /// upgrade fails. Keep the old selector, or give the Deployment a new name.
    Error UPGRADE_CHANGES_SELECTOR = "upgrade-changes-selector";

    /// A CRD drops a version that an earlier bundle stores its objects in.
    ///
    /// OLM refuses the upgrade with `risk of data loss` while `status.storedVersions` has that
    /// version, however long ago it was stored. Keep it until a release has migrated the objects
    /// and that list. It is a warning where the upgrade, or that it was stored, is not certain.
    Error UPGRADE_DROPS_VERSION = "upgrade-drops-version";

    /// Nothing makes the ServiceAccount of the operator's pods.
    ///
    /// The Deployment gets no pod. OLM makes only the accounts that have `permissions` or
    /// `clusterPermissions`, so name one of those, or add the account to the bundle.
    Error MISSING_SERVICE_ACCOUNT = "missing-service-account";

    /// A custom resource is among the manifests, under a kind that OLM installs.
    ///
    /// Classic OLM goes by the kind alone, and sends a custom `Service` as Kubernetes' own: that is
    /// a warning where the API server takes it. OLM v1 cannot create a resource together with its
    /// CRD. Remove it; samples belong in `alm-examples`.
    Error SAMPLE_RESOURCE = "sample-resource";

    /// OLM's resolver cannot read a dependency, or no operator can meet it.
    ///
    /// The Subscription says `ResolutionFailed`. Correct the entry that the finding names.
    Error INVALID_DEPENDENCY = "invalid-dependency";

    /// The operator lacks the AllNamespaces install mode, which OLM v1 needs.
    ///
    /// Make it watch all namespaces, and declare that. OwnNamespace and SingleNamespace count only
    /// behind the experimental gate `SingleOwnNamespaceInstallSupport`, which `--cluster` reads.
    Error V1_INSTALL_MODE = "v1-install-mode";

    /// The bundle declares a dependency, which OLM v1 refuses even if it is met.
    ///
    /// Remove it, have the operator look for the API when it starts, and tell users what to install
    /// first. Classic OLM then no longer installs it for them.
    Error V1_DEPENDENCY = "v1-dependency";

    /// The operator owns an APIService, which OLM v1 refuses.
    ///
    /// Serve the API as a CRD, or let the operator create the APIService.
    Error V1_API_SERVICE = "v1-api-service";

    /// The operator has webhooks, and this OLM v1 takes none.
    ///
    /// It takes them from 1.6, and from OpenShift 4.21. Upgrade it, or use classic OLM there.
    Error V1_WEBHOOKS = "v1-webhooks";

    /// The operator's pod needs an object that neither the bundle nor OLM makes.
    ///
    /// It waits for that Secret, ConfigMap, claim or class, and the install with it. Add the object
    /// to the bundle, make it optional, or tell users to create it. `--cluster` looks for it.
    Warning MISSING_REFERENCE = "missing-reference";

    /// OLM v1 takes an object for a hook of Helm, and does not create it.
    ///
    /// Remove the annotation `helm.sh/hook`, which classic OLM ignores.
    Warning V1_HELM_HOOK = "v1-helm-hook";

    /// A key is nearly a field's name, at the wrong level, or in a letter case that is ignored.
    ///
    /// Go drops it in silence, with all that is below it. Correct its spelling or its indentation.
    Warning MISSPELT_KEY = "misspelt-key";

    /// The default channel is not among the bundle's channels.
    ///
    /// That is valid if another bundle of the package supplies it. In a package's first bundle,
    /// make one of its own channels the default.
    Warning DEFAULT_CHANNEL_ELSEWHERE = "default-channel-elsewhere";

    /// A file holds several documents.
    ///
    /// Classic OLM installs only the first. Put each object in a file of its own.
    Warning SEVERAL_DOCUMENTS = "several-documents";

    /// A file is hidden, or does not end in `.yaml`, `.yml` or `.json`.
    ///
    /// OLM still stores it, and installs any object in it. Remove it from the bundle.
    Warning STRAY_FILE = "stray-file";

    /// There is more than one ClusterServiceVersion.
    ///
    /// OLM installs the one whose file name sorts last. Keep one.
    Warning SECOND_CSV = "second-csv";

    /// A file holds no object with a kind.
    ///
    /// OLM skips it. Give it an `apiVersion` and a `kind`, or remove it.
    Warning SKIPPED_VALUE = "skipped-value";

    /// The bundle takes 90% of the size limit or more on stock OLM.
    ///
    /// The next release may not fit. Shrink the largest files or the icon, or make room with `cpb
    /// fit --all`.
    Warning NEAR_LIMIT = "near-limit";

    /// The bundle is in no channel.
    ///
    /// A file-based catalog names channels itself, but other catalogs refuse the bundle. Set
    /// `operators.operatorframework.io.bundle.channels.v1` in `annotations.yaml`.
    Warning NO_CHANNEL = "no-channel";

    /// A dependency, a property or the range of OpenShift releases has no effect.
    ///
    /// `opm` silently skips a file that it cannot decode, and OLM an entry that it does not know.
    /// Correct it, and put nothing above the file's `---`.
    Warning IGNORED_METADATA = "ignored-metadata";

    /// The bundle's image has no package label.
    ///
    /// `opm render` does not recognise it as a bundle, though OLM installs it from a catalog that
    /// was made of its directory. Repeat the annotations as labels in the Dockerfile.
    Warning NO_LABEL = "no-label";

    /// The cluster lacks an API that the operator requires.
    ///
    /// OLM installs its provider if a catalog has one, and otherwise does not resolve the
    /// Subscription. Install that operator first, or add its catalog.
    Warning REQUIRED_API_ABSENT = "required-api-absent";

    /// The cluster does not serve ClusterServiceVersions.
    ///
    /// Everything else got a dry run, but the ClusterServiceVersion itself was checked only
    /// offline. Use a cluster that has classic OLM's CRDs, or pass `--olm v1`.
    Warning NO_OLM = "no-olm";

    /// `spec.replaces` names no other bundle of the package.
    ///
    /// Nobody is upgraded along that link, and `opm index add` refuses it. Name the
    /// ClusterServiceVersion before this one, or leave the field out.
    Warning REPLACES_UNKNOWN = "replaces-unknown";

    /// A bundle is in none of the channels of the one that it replaces.
    ///
    /// OLM upgrades within a channel, so subscribers stay where they are. Add one of those channels
    /// to the bundle, or tell users to change channels.
    Warning UPGRADE_UNREACHABLE = "upgrade-unreachable";

    /// The head of an older channel has no upgrade in any newer one, though its predecessor has.
    ///
    /// That is what a hotfix does: whoever takes it can no longer change channels. Let the
    /// `skipRange` of the next version in the newer channel cover it.
    Warning DEAD_END = "dead-end";

    /// An object takes a fixed node port or address, or is the default PriorityClass.
    ///
    /// Classic OLM creates an object again before it updates it, and the API server then finds that
    /// value taken. That happens in each upgrade, and in a first install on a busy cluster. Leave
    /// the field out.
    Warning FIXED_ALLOCATION = "fixed-allocation";

    /// A catalog has no package.
    ///
    /// `opm` takes it, and it offers nothing. Render it again, and see that `.indexignore` does not
    /// hide its files.
    Warning EMPTY_CATALOG = "empty-catalog";

    /// An edge leads to a lower version.
    ///
    /// Classic OLM downgrades along it, and OLM v1 does not follow it. Note that `1.0.0-1` is lower
    /// than `1.0.0`. Give the newer bundle a higher version, or narrow the `skipRange`.
    Warning DOWNGRADE_EDGE = "downgrade-edge";

    /// No bundle of the catalog meets a dependency.
    ///
    /// The bundle resolves only where another catalog or an installed operator does. A filtered
    /// mirror often lacks it: add the package. Classic OLM offers no version that is skipped.
    Warning UNMET_DEPENDENCY = "unmet-dependency";

    /// The `skipRange` of a channel's head matches no other version of the package.
    ///
    /// It was probably copied from an earlier release, or has a mistyped bound. Correct it.
    Warning EMPTY_SKIP_RANGE = "empty-skip-range";

    /// A folder has something that may be a bundle, and was not examined.
    ///
    /// It is hidden, lies inside another bundle, has no `metadata/`, or is a link that is dangling
    /// or points to a parent folder. To have it checked, name it as a SOURCE. `audit` reports this
    /// too.
    Note LEFT_OUT = "left-out";

    /// The cluster accepts an object, but with a warning.
    ///
    /// The finding quotes the warning, such as a deprecation, or a policy that is not enforced.
    /// Address it before the cluster is upgraded or the policy enforced.
    Note CLUSTER_WARNING = "cluster-warning";

    /// A manifest is of a kind that plain Kubernetes lacks.
    ///
    /// The bundle installs only where an add-on serves it, as the Prometheus Operator does
    /// ServiceMonitor. Say so to its users, or let the operator create the object where it can.
    Note NEEDS_API = "needs-api";

    /// On OLM v1, the operator's webhooks need cert-manager.
    ///
    /// It makes their certificates, as the service CA does on OpenShift. Say so to your users.
    Note NEEDS_CERT_MANAGER = "needs-cert-manager";

    /// `spec.skips` names a bundle that the package does not have.
    ///
    /// That is harmless for one that was withdrawn. Otherwise correct its spelling.
    Note SKIPS_UNKNOWN = "skips-unknown";

    /// The operator does not support the AllNamespaces install mode.
    ///
    /// It fails in a global OperatorGroup. Install it in a namespace whose OperatorGroup has
    /// `targetNamespaces`.
    Note NO_ALL_NAMESPACES = "no-all-namespaces";

    /// The bundle is above 1 MiB uncompressed.
    ///
    /// OLM before 0.19 and OpenShift before 4.9 refuse it, so it is an error there. Do not publish
    /// it for those releases: set `com.redhat.openshift.versions: v4.9`.
    Note NEEDS_GZIP = "needs-gzip";
}
