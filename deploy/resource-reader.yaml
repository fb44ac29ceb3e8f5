# Optional, and bound as cpb-reader is. With it, `cpb upgrades` tells which custom resources a new
# schema would refuse, and how many a dropped CRD would take along.
#
# Put in the API groups of your operators. This lists those of all CRDs:
#   kubectl get crd -o custom-columns=:spec.group | sort -u
# Never write "*" or "" there: Secrets are in the group "", which no CRD can have.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cpb-resource-reader
rules:
  - apiGroups: [example.com]
    resources: ["*"]
    verbs: [list]
