//! The findings of `cpb doctor`.

codes! {
    /// A program is built for another CPU than the node's.
    ///
    /// The container dies with `exec format error`. Use an image whose binaries are built for the
    /// node; `cpb audit` tells whether they are.
    Error WRONG_ARCHITECTURE = "wrong-architecture";

    /// An old runtime's seccomp profile refuses threads.
    ///
    /// The container dies with `pthread_create failed: Operation not permitted`. Upgrade the node's
    /// container runtime, or unpack with cpb, which starts no thread.
    Error THREADS_REFUSED = "threads-refused";

    /// The image lacks the program that the pod runs, or a library of it.
    ///
    /// Give the pod an image that has it.
    Error MISSING_PROGRAM = "missing-program";

    /// A container was killed at its memory limit.
    ///
    /// Raise the limit, which for an unpack pod comes from the namespace's LimitRange.
    Error OUT_OF_MEMORY = "out-of-memory";

    /// The image has no variant for the node.
    ///
    /// Use an image that is built for the node's platform, or run the pod on another node.
    Error IMAGE_LACKS_PLATFORM = "image-lacks-platform";

    /// The registry has no such image.
    ///
    /// Push or mirror the image, or correct its name.
    Error IMAGE_NOT_FOUND = "image-not-found";

    /// The registry wants credentials.
    ///
    /// Add a pull secret; for a bundle, list it in the CatalogSource's `spec.secrets`.
    Error IMAGE_UNAUTHORIZED = "image-unauthorized";

    /// The node does not trust the registry's certificate.
    ///
    /// Add the registry's certificate authority to each node.
    Error IMAGE_CERTIFICATE = "image-certificate";

    /// The node's mirror does not serve the image.
    ///
    /// Copy the image to the mirror, with its digest kept.
    Error IMAGE_NOT_MIRRORED = "image-not-mirrored";

    /// A pull failed, or never ended, for another reason.
    ///
    /// The evidence has the runtime's message. Check that the node reaches the registry.
    Error IMAGE_PULL_FAILED = "image-pull-failed";

    /// The bundle does not fit its ConfigMap.
    ///
    /// Its author can publish the copy that `cpb fit` writes; or unpack with cpb, which fits it.
    Error BUNDLE_TOO_LARGE = "bundle-too-large";

    /// The bundle is malformed.
    ///
    /// Its author has to correct it. `cpb check` lists its errors. If its CSV has another name than
    /// its entry in the catalog, that entry is at fault.
    Error BAD_BUNDLE = "bad-bundle";

    /// The unpack pod has no service account token.
    ///
    /// Set `automountServiceAccountToken: true` on the service account that it runs as.
    Error TOKEN_MISSING = "token-missing";

    /// The unpack pod cannot reach the API server.
    ///
    /// Allow its traffic in the NetworkPolicies that the finding lists.
    Error API_UNREACHABLE = "api-unreachable";

    /// A proxy stands between the unpack pod and the API server.
    ///
    /// Add the API server's address to `NO_PROXY`.
    Error API_PROXY = "api-proxy";

    /// RBAC refuses the update of the ConfigMap.
    ///
    /// Restore the Role and the RoleBinding that OLM makes for the Job.
    Error API_FORBIDDEN = "api-forbidden";

    /// The API server refuses the update of the ConfigMap for another reason.
    ///
    /// The finding quotes the refusal. Remove its cause, which is often a webhook or a policy.
    Error API_REFUSED = "api-refused";

    /// A ResourceQuota refuses the pod.
    ///
    /// Raise the quota, or add a LimitRange that supplies the limits which it asks for.
    Error POD_QUOTA = "pod-quota";

    /// Pod security, an SCC or a PodSecurityPolicy refuses the pod.
    ///
    /// Relax the namespace's level, or let the pod run as the user that it requires.
    Error POD_SECURITY = "pod-security";

    /// Something else refuses to create the pod.
    ///
    /// The evidence has its message. Exempt the pod from that rule, or fix the webhook.
    Error POD_REFUSED = "pod-refused";

    /// No node can take the pod.
    ///
    /// The evidence has the scheduler's reasons. Add capacity, or remove the taint or selector in
    /// the way.
    Error POD_UNSCHEDULABLE = "pod-unschedulable";

    /// The pod's node is not ready, not Linux or full, evicted it, or cannot set it up.
    ///
    /// Fix the node, or cordon it so that the next pod goes elsewhere.
    Error NODE_CANNOT_RUN_POD = "node-cannot-run-pod";

    /// OLM keeps deleting an unpack Job that a webhook changes.
    ///
    /// OLM replaces any Job whose spec differs from its own. Exempt the Job from the webhook.
    Error JOB_LOOP = "job-loop";

    /// An old failure blocks a new try, or OLM has not noticed that its cause is gone.
    ///
    /// Delete any failed Job or InstallPlan, and wake OLM by annotating the Subscription.
    Error STALE_FAILURE = "stale-failure";

    /// An install is stuck, and nothing that was seen tells why.
    ///
    /// The finding has OLM's own message. Try again, and run `cpb doctor` while the pods still
    /// exist.
    Error UNKNOWN_CAUSE = "unknown-cause";

    /// A Subscription waits for a bundle, and no Job is at work.
    ///
    /// Check that the catalog operator runs, and read its log.
    Warning NO_UNPACK_JOB = "no-unpack-job";

    /// A catalog's pod does not run.
    ///
    /// Nothing installs from that catalog. Correct what the container's state names.
    Error CATALOG_POD_FAILED = "catalog-pod-failed";

    /// The bundle was unpacked, and its ClusterServiceVersion failed.
    ///
    /// Correct what its reason names.
    Error CSV_FAILED = "csv-failed";

    /// The cluster has no OLM.
    ///
    /// It serves neither Subscriptions nor ClusterExtensions. Check the kubeconfig's context, or
    /// install OLM.
    Error OLM_NOT_INSTALLED = "olm-not-installed";

    /// A controller of OLM does not run.
    ///
    /// The catalog operator resolves, unpacks and plans; the OLM operator installs each CSV. OLM
    /// v1 has catalogd and operator-controller. Scale its Deployment up, or fix what keeps its pod
    /// from running.
    Error OLM_NOT_RUNNING = "olm-not-running";

    /// The catalog that a Subscription names, or that a ClusterExtension selects, does not exist.
    ///
    /// Create the catalog, or correct `source` and `sourceNamespace`, or the selector. It is a
    /// warning for an extension that is installed and only gets no update.
    Error CATALOG_MISSING = "catalog-missing";

    /// A Subscription names a catalog that its namespace cannot see.
    ///
    /// A catalog serves its own namespace, or all if it is in OLM's global one. Create it in one of
    /// the two.
    Error CATALOG_INVISIBLE = "catalog-invisible";

    /// OLM cannot set a CatalogSource up.
    ///
    /// The evidence has its message. Correct the CatalogSource, or the ConfigMap that it names.
    Error CATALOG_INVALID = "catalog-invalid";

    /// OLM cannot talk to a catalog.
    ///
    /// Every namespace that can see it stops resolving, whichever catalog its Subscriptions use.
    /// Open the NetworkPolicy in the way, bring the server back, or delete the catalog. It is a
    /// warning while nobody waits.
    Error CATALOG_UNREACHABLE = "catalog-unreachable";

    /// The namespace has no OperatorGroup.
    ///
    /// OLM installs nothing there, and no condition says so. Create one.
    Error NO_OPERATOR_GROUP = "no-operator-group";

    /// The namespace has more than one OperatorGroup.
    ///
    /// OLM installs nothing there. Keep one, and delete the rest.
    Error SEVERAL_OPERATOR_GROUPS = "several-operator-groups";

    /// The OperatorGroup selects no namespace, or has an annotation that OLM cannot read.
    ///
    /// Correct its selector, or give the annotation a duration such as `10m`.
    Error OPERATOR_GROUP_INVALID = "operator-group-invalid";

    /// The OperatorGroup's service account is missing, or lacks a right.
    ///
    /// OLM installs as that account, and tries for ever. Create it and grant what the evidence
    /// names, or take `serviceAccountName` out.
    Error OPERATOR_GROUP_ACCOUNT = "operator-group-account";

    /// The catalog does not have the package.
    ///
    /// Correct or delete the Subscription, whose whole namespace waits. A ClusterExtension has to
    /// be made again.
    Error NO_SUCH_PACKAGE = "no-such-package";

    /// The package does not have the channel.
    ///
    /// Nothing in the namespace resolves. Name one of its channels.
    Error NO_SUCH_CHANNEL = "no-such-channel";

    /// The channel does not have the `startingCSV`, or the `version` of a ClusterExtension.
    ///
    /// Catalogs drop old versions. Name one that is there, or leave `startingCSV` out.
    Error NO_SUCH_VERSION = "no-such-version";

    /// No catalog offers an operator that a bundle depends on.
    ///
    /// Add a catalog that has it, where the namespace can see it.
    Error DEPENDENCY_MISSING = "dependency-missing";

    /// A CSV of the package belongs to no Subscription.
    ///
    /// A deleted Subscription leaves its CSV behind, and a new one does not adopt it. Delete the
    /// CSV; its CRDs and resources stay.
    Error ORPHANED_CSV = "orphaned-csv";

    /// Two operators of a namespace are of one package, or provide one API.
    ///
    /// Remove one of them, or install it in a namespace of its own.
    Error PROVIDER_CONFLICT = "provider-conflict";

    /// The resolver fails for another reason.
    ///
    /// The evidence has its message. Nothing in the namespace is installed or upgraded until that
    /// is fixed. OLM gives no message for a Subscription whose package was changed after its
    /// install: change it back.
    Error RESOLUTION_FAILED = "resolution-failed";

    /// The bundle is unpacked, and OLM makes no plan of it.
    ///
    /// Only the catalog operator's log says why. Read that, and run `cpb check` on the bundle. It
    /// is a warning where a dump does not tell how long OLM has had.
    Error NO_INSTALL_PLAN = "no-install-plan";

    /// An InstallPlan awaits approval.
    ///
    /// One Manual Subscription makes every plan of its namespace so. The finding says what it
    /// upgrades or overwrites. Approve it if you want that.
    Warning APPROVAL_NEEDED = "approval-needed";

    /// The bundle holds a kind that OLM does not install.
    ///
    /// Its author has to take the object out, and let the operator create it.
    Error PLAN_UNSUPPORTED_KIND = "plan-unsupported-kind";

    /// The bundle holds an object whose API the cluster does not serve.
    ///
    /// Install what provides the API. If Kubernetes has removed it, use a newer version of the
    /// operator.
    Error PLAN_API_ABSENT = "plan-api-absent";

    /// A CRD cannot be updated or used.
    ///
    /// Existing resources or stored versions forbid the update: correct or migrate them, let the
    /// plan go on, and leave the running CSV alone. OLM v1 refuses any change to the schema that
    /// may be unsafe. Or the CRD's names are taken, or it is being deleted, which is a warning
    /// while its operator runs.
    Error CRD_CONFLICT = "crd-conflict";

    /// An InstallPlan fails at a step, or OLM v1 at an object, for another reason.
    ///
    /// Fix the error that the evidence quotes, and let the plan go on.
    Error PLAN_FAILED = "plan-failed";

    /// A CSV waits for an API, a CRD, a service account, a right or a newer Kubernetes.
    ///
    /// Provide what the finding lists. OLM then goes on by itself.
    Error REQUIREMENT_UNMET = "requirement-unmet";

    /// The running operator says that it must not be upgraded.
    ///
    /// Wait until it allows the upgrade, or override its OperatorCondition.
    Error UPGRADE_HELD = "upgrade-held";

    /// The CSV of a Subscription has been deleted.
    ///
    /// OLM waits for it for ever. Subscribe again, or clear the status of the Subscription.
    Error CSV_MISSING = "csv-missing";

    /// A container of the operator keeps exiting.
    ///
    /// The finding has its last log lines, which usually say why.
    Error POD_CRASHING = "pod-crashing";

    /// A container of the operator cannot be created.
    ///
    /// Most often it refers to a Secret or a ConfigMap that is not there. Create that.
    Error POD_CANNOT_START = "pod-cannot-start";

    /// A container of the operator fails a probe.
    ///
    /// It is restarted, or never becomes ready. Read its log, and give it more CPU or time.
    Error PROBE_FAILED = "probe-failed";

    /// The node's CPU is too old for the image's libc.
    ///
    /// Images built on RHEL 9 need x86-64-v2, for one. Give a virtual machine a newer CPU model, or
    /// use a static program such as cpb.
    Error CPU_TOO_OLD = "cpu-too-old";

    /// A pod passed its own limit on ephemeral storage.
    ///
    /// The node is healthy. Raise the limit, which for an unpack pod comes from the namespace's
    /// LimitRange.
    Error STORAGE_LIMIT = "storage-limit";

    /// An unpack container cannot write where it copies to.
    ///
    /// Look for a webhook that changes its mounts, and at the node's disk. The Go tools also fail
    /// so in a bundle image that sets a `WORKDIR`, which cpb does not.
    Error VOLUME_READ_ONLY = "volume-read-only";

    /// The node's signature policy refuses the image.
    ///
    /// Sign the image, mirror its signature, or allow its repository in the policy.
    Error IMAGE_SIGNATURE = "image-signature";

    /// The unpack pod does not trust the API server's certificate.
    ///
    /// The certificate has to name the address of the `kubernetes` Service, and be signed by the
    /// authority in `kube-root-ca.crt`.
    Error API_CERTIFICATE = "api-certificate";

    /// A ClusterExtension of OLM v1 is not installed or upgraded, for no cause that has a code.
    ///
    /// The finding quotes its condition. Read the log of operator-controller.
    Error EXTENSION_NOT_INSTALLED = "extension-not-installed";

    /// A ClusterCatalog of OLM v1 is turned off, or its image holds no catalog that can be read.
    ///
    /// One that is broken stops every extension that selects it. Correct its image, or turn it off.
    /// It is a warning while it serves its earlier content.
    Error CATALOG_NOT_SERVING = "catalog-not-serving";

    /// Several ClusterCatalogs of the same priority have a package.
    ///
    /// OLM v1 does not choose. Give the extension a selector, or one catalog a higher priority.
    Error CATALOG_AMBIGUOUS = "catalog-ambiguous";

    /// No upgrade edge leads from the installed version to what a ClusterExtension asks for.
    ///
    /// Ask for a range, so that OLM goes through the versions between, or stay at this one.
    Error NO_UPGRADE_PATH = "no-upgrade-path";

    /// OLM v1 does not support something that the bundle has.
    ///
    /// That is a dependency, an APIService, or the lack of the mode AllNamespaces, for some. Use
    /// classic OLM, or another version.
    Error BUNDLE_UNSUPPORTED = "bundle-unsupported";

    /// The version, the selector or the `config` of a ClusterExtension is not valid.
    ///
    /// Correct the field that the finding names.
    Error EXTENSION_INVALID = "extension-invalid";

    /// The namespace of a ClusterExtension does not exist.
    ///
    /// OLM v1 makes none, and blames the service account. Create both.
    Error NAMESPACE_MISSING = "namespace-missing";

    /// The service account of a ClusterExtension is missing, or lacks a right.
    ///
    /// Let it make all that the bundle holds, and grant all that the operator gets.
    Error INSTALLER_ACCOUNT = "installer-account";

    /// An object of a ClusterExtension's bundle exists, and is somebody else's.
    ///
    /// Keep one owner, and hand the object over. Do not delete a CRD: its custom resources go too.
    Error OBJECT_CONFLICT = "object-conflict";

    /// A package is installed by both OLMs, or by two ClusterExtensions.
    ///
    /// Both operators may work on the same resources. Keep one, and mind that an extension takes
    /// its CRDs and their custom resources with it.
    Warning INSTALLED_TWICE = "installed-twice";

    /// An operator that OLM calls installed has no ready pod.
    ///
    /// Its Deployment is scaled to 0, paused or gone, or its pod is not ready for no known cause.
    /// Unless somebody has stopped it on purpose, start it again.
    Error OPERATOR_NOT_RUNNING = "operator-not-running";

    /// An InstallPlan, or its status, is not there.
    ///
    /// OLM waits for it for ever. Make the Subscription forget it, or delete what is left of it.
    Error PLAN_LOST = "plan-lost";

    /// The resolver and the package server disagree on what a catalog has.
    ///
    /// Each keeps a copy of the catalog. Restart the catalog's pod, so that both read it again.
    Error CATALOG_STALE = "catalog-stale";

    /// Something has been deleted, and does not go.
    ///
    /// A finalizer, a webhook or an APIService holds it. Bring back the controller that is named,
    /// or else remove what it has left.
    Error DELETION_BLOCKED = "deletion-blocked";

    /// The catalog has deprecated an operator's package, channel or version.
    ///
    /// It still runs. The evidence has the maintainer's notice.
    Warning DEPRECATED = "deprecated";

    /// An operator runs with no Subscription.
    ///
    /// It gets no update. Subscribe again, or delete its CSV if that is a leftover.
    Warning NO_SUBSCRIPTION = "no-subscription";

    /// An operator holds OpenShift at its minor version.
    ///
    /// Its `olm.maxOpenShiftVersion` is the cluster's version, or older. Upgrade or remove it.
    Warning BLOCKS_CLUSTER_UPGRADE = "blocks-cluster-upgrade";

    /// Something that the verdict depends on could not be read.
    ///
    /// The server failed, rights are lacking, a dump is damaged or lacks a kind, or what was chosen
    /// is not there. Fix that, and run the command again.
    Error NOT_SEEN = "not-seen";
}
