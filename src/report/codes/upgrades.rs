//! The codes of `cpb upgrades`. `cpb check` reports those that one package can have too.

codes! {
    /// OLM never upgrades a version to the head of its channel.
    ///
    /// Its Subscription says `AtLatestKnown`, and nothing tells its user. Classic OLM follows only
    /// the edges of the bundles on the head's `replaces` chain that no bundle skips. OLM v1 follows
    /// all edges, to the highest version and never to a lower one. Add the edge that the finding
    /// names. In a folder of bundles it is a warning where a catalog may add edges by version.
    Error STRANDED = "stranded";

    /// A package of the old catalog is not in the new one.
    ///
    /// Its users get no more upgrades, and on classic OLM their Subscription keeps every other in
    /// its namespace from resolving. Put it back, or have them uninstall it before they switch.
    Error PACKAGE_REMOVED = "package-removed";

    /// A channel of the old catalog is not in the new one.
    ///
    /// Its subscribers fail to resolve until they change channels. Put it back, or tell them where
    /// to go. It is a warning where another channel upgrades each of its versions.
    Error CHANNEL_REMOVED = "channel-removed";

    /// An upgrade changes a field that the API server does not let change.
    ///
    /// Such are a binding's `roleRef`; a Service's `clusterIP`, first IP family,
    /// `loadBalancerClass` and `healthCheckNodePort`; a Secret's `type`; the data of an immutable
    /// ConfigMap or Secret; and a PriorityClass's `value` and `preemptionPolicy`. Keep the old
    /// value, or give the object a new name. It is a note where a Service only stays headless.
    /// Classic OLM may get past it by luck, if the old version and its object go while it retries.
    Error UPGRADE_CHANGES_IMMUTABLE = "upgrade-changes-immutable";

    /// An object of the new bundle collides with what the old one left in the cluster.
    ///
    /// A fixed node port or address, or a PriorityClass's `globalDefault`, is still taken: by the
    /// object under its old name, or on classic OLM even by the same object. Or the manifest has
    /// the `uid` or `resourceVersion` of the cluster that it was exported from. Remove the field.
    /// On classic OLM, an account with permissions cannot become a manifest either: it stays the
    /// old version's. Remove the manifest.
    Error UPGRADE_CONFLICTS = "upgrade-conflicts";

    /// An upgrade deletes a ServiceAccount that is among the new bundle's manifests.
    ///
    /// Classic OLM made it for the permissions of the old ClusterServiceVersion, which still owns
    /// it and takes it along. Give it a new name, or list it in the permissions and not as a file.
    Warning UPGRADE_DELETES_ACCOUNT = "upgrade-deletes-account";

    /// An upgrade drops an install mode.
    ///
    /// On classic OLM the new ClusterServiceVersion fails with `UnsupportedOperatorGroup` for those
    /// who use that mode. On OLM v1 only AllNamespaces counts. Keep the mode, or have users change
    /// their OperatorGroup first.
    Error UPGRADE_DROPS_INSTALL_MODE = "upgrade-drops-install-mode";

    /// The two bundles are of different packages, have one name or version, or go downwards.
    ///
    /// They are compared all the same. Name the old bundle first, and a later one of its package
    /// second.
    Warning NOT_AN_UPGRADE = "not-an-upgrade";

    /// The new bundle has no `replaces`, `skips` or `olm.skipRange` for the old one.
    ///
    /// A catalog may add the edge, or lead there through other versions. Then compare each step.
    Note UPGRADE_UNDECLARED = "upgrade-undeclared";

    // Those of a cluster.

    /// An upgrade has begun, and does not finish.
    ///
    /// Its plan or its new version has failed, or OLM reports an error. `cpb doctor` tells why.
    Error UPGRADE_STUCK = "upgrade-stuck";

    /// Another operator of the namespace requires a version below the next one.
    ///
    /// OLM says `AtLatestKnown`, and holds the operator there for as long as that one needs it.
    /// Upgrade that one, perhaps through another channel, or remove it.
    Error PINNED_BY_DEPENDENT = "pinned-by-dependent";

    /// The plan of this upgrade also has a bundle that would fail.
    ///
    /// Classic OLM makes one plan for a whole namespace, and stops at its first failure. Mend the
    /// other upgrade first.
    Error PLAN_WOULD_FAIL = "plan-would-fail";

    /// Custom resources on the cluster do not fit a CRD's new schema.
    ///
    /// Classic OLM fails the plan. Correct each resource before the upgrade. It is a warning on OLM
    /// v1 with its preflight turned off, which applies the schema all the same.
    Error UPGRADE_REFUSES_RESOURCES = "upgrade-refuses-resources";

    /// An upgrade changes a CRD that an operator in another namespace has too.
    ///
    /// A cluster has each CRD once. It is an error where a version that the other needs is no
    /// longer served, and else a warning. Upgrade both together, or keep only one install.
    Error SHARED_CRD = "shared-crd";

    /// A part of what decides an upgrade was not seen, or only OLM can evaluate it.
    ///
    /// The rest was judged. The finding says what was left out.
    Warning PARTLY_JUDGED = "partly-judged";

    /// An operator runs a newer version than its channel has.
    ///
    /// The catalog is older than the one that it was installed from. Nothing comes until it has a
    /// newer version with an edge from this one.
    Warning CATALOG_BEHIND = "catalog-behind";

    /// A move to OLM v1 changes how an operator runs, and what deletes its data.
    ///
    /// An extension owns its CRDs: to delete it, or to upgrade it to a bundle without one, deletes
    /// their custom resources. Never run an operator under both OLMs, and delete no CRD to move it.
    Warning MOVE_TO_V1 = "move-to-v1";

    /// A ClusterExtension stays below its head, as it was asked to.
    ///
    /// Its `version`, a catalog's priority or a deprecation holds it there.
    Note VERSION_PINNED = "version-pinned";

    // Those of CRDs.

    /// The CRD check of OLM v1 refuses an upgrade.
    ///
    /// It takes new optional fields, more enum values, looser bounds, fewer required fields and new
    /// descriptions, though none within `additionalProperties`. It refuses every other change to a
    /// version's schema, a new scope and a dropped stored version. Unless a webhook converts them,
    /// it holds served versions to the same rules. Make the change in a new version of the API,
    /// with such a webhook. For a schema, an admin can turn the check off.
    Error CRD_UPGRADE_REFUSED = "crd-upgrade-refused";

    /// An upgrade drops a CRD.
    ///
    /// OLM v1 deletes it with all its custom resources and reports success, unless the live CRD has
    /// the annotation `helm.sh/resource-policy: keep`. Then, and on classic OLM, they stay without
    /// their operator, and it is a warning. Keep the CRD.
    Error UPGRADE_DROPS_CRD = "upgrade-drops-crd";

    /// Existing custom resources may not fit a CRD's new schema.
    ///
    /// Classic OLM fails the upgrade if one does not, unless the CRD's manifest has a conversion
    /// webhook. It applies no new default, and runs no CEL rule. A changed `pattern` counts, even a
    /// wider one. Allow all that the old schema did, or have users correct their resources first.
    Warning UPGRADE_TIGHTENS_SCHEMA = "upgrade-tightens-schema";

    /// OLM v1 on OpenShift 4.18 may refuse more of a CRD's changes than were compared.
    ///
    /// It also refuses a changed description, and old differences between served versions. Try the
    /// upgrade there.
    Warning CRD_NOT_COMPARED = "crd-not-compared";

    /// A CRD's stored version loses a field outside `status`.
    ///
    /// Classic OLM allows that. The API server hides the field in existing resources, and drops it
    /// at their next write. Keep it while anything needs its value.
    Note UPGRADE_DROPS_FIELD = "upgrade-drops-field";
}
