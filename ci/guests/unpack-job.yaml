# What OLM creates to unpack a bundle, for the tests and the benchmark to fill in. Where OLM's
# programs are given, a test compares this Job with the one that they write.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: &metadata
      namespace: $NAMESPACE
      name: "$NAME"
      labels: &labels
        olm.managed: "true"
        operatorframework.io/bundle-unpack-ref: "$NAME"
  - apiVersion: v1
    kind: ServiceAccount
    metadata: *metadata
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: *metadata
    rules:
      - {apiGroups: [""], resources: [configmaps], resourceNames: ["$NAME"], verbs: [create, get, update]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: *metadata
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "$NAME"}
    subjects: [{kind: ServiceAccount, namespace: $NAMESPACE, name: "$NAME"}]
  - apiVersion: batch/v1
    kind: Job
    metadata: *metadata
    spec:
      backoffLimit: 3
      activeDeadlineSeconds: 600
      ttlSecondsAfterFinished: 300
      template:
        metadata:
          name: "$NAME"
          labels: *labels
        spec:
          restartPolicy: Never
          serviceAccountName: "$NAME"
          securityContext: {runAsUser: 1001, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          initContainers:
            - name: util
              image: $UTIL_IMAGE
              command: [/bin/cp, -Rv, /bin/cpb, /util/cpb]
              volumeMounts: [{name: util, mountPath: /util}]
              <<: &confined
                resources: {requests: {cpu: 10m, memory: 50Mi}}
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: {drop: [ALL]}
                terminationMessagePolicy: FallbackToLogsOnError
            - name: pull
              image: $BUNDLE_IMAGE
              imagePullPolicy: Always
              command: [/util/cpb, /bundle]
              volumeMounts: [{name: bundle, mountPath: /bundle}, {name: util, mountPath: /util}]
              <<: *confined
          containers:
            - name: extract
              image: $OPM_IMAGE
              command: [opm, alpha, bundle, extract, "-m", /bundle/, "-n", $NAMESPACE, "-c", "$NAME", "-z"]
              env: [{name: CONTAINER_IMAGE, value: "$BUNDLE_IMAGE"}]
              volumeMounts: [{name: bundle, mountPath: /bundle}]
              <<: *confined
          volumes: [{name: bundle, emptyDir: {}}, {name: util, emptyDir: {}}]
          nodeSelector: {kubernetes.io/os: linux}
          tolerations:
            - {key: kubernetes.io/arch, operator: Equal, value: amd64}
            - {key: kubernetes.io/arch, operator: Equal, value: arm64}
            - {key: kubernetes.io/arch, operator: Equal, value: ppc64le}
            - {key: kubernetes.io/arch, operator: Equal, value: s390x}
            - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
            - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 120}
            - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 120}
