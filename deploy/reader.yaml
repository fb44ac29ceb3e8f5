# All that `cpb doctor` and `cpb upgrades` ask of a cluster, but for custom resources:
#   kubectl create clusterrolebinding cpb-reader --clusterrole cpb-reader --user USER
# It grants no Secret, but pods, their logs and ConfigMaps may hold credentials too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cpb-reader
rules:
  # Classic OLM
  - apiGroups: [operators.coreos.com]
    resources:
      - catalogsources
      - clusterserviceversions
      - installplans
      - operatorconditions
      - operatorgroups
      - subscriptions
    verbs: [get, list]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]

  # OLM v1
  - apiGroups: [olm.operatorframework.io]
    resources: [clustercatalogs, clusterextensions]
    verbs: [get, list]

  # Unpack Jobs, their bundles, and the pods of catalogs and operators
  - apiGroups: [""]
    resources: [configmaps, events, namespaces, nodes, pods, serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list]

  # What a bundle installs for the whole cluster
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list]

  # Whether a policy has cpb unpack the bundles
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    verbs: [get, list]
  - apiGroups: [kyverno.io]
    resources: [clusterpolicies]
    verbs: [get, list]
  - apiGroups: [policies.kyverno.io]
    resources: [mutatingpolicies]
    verbs: [get, list]

  # OpenShift's release, and whether OLM holds it back
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators, clusterversions]
    verbs: [get, list]
