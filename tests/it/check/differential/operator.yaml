# A valid operator with every commonly used field of a pod. Each case keeps one of its Deployments,
# so they are many and small.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: operator.v1.0.0
  annotations: {example.com/note: text}
spec:
  webhookdefinitions:
    - type: ValidatingAdmissionWebhook
      generateName: validate.example.com
      deploymentName: server
      containerPort: 443
      targetPort: 9443
      sideEffects: None
      admissionReviewVersions: [v1]
  install:
    strategy: deployment
    spec:
      deployments:
        - name: rollout
          label: {team: storage}
          spec:
            replicas: 2
            minReadySeconds: 5
            progressDeadlineSeconds: 60
            revisionHistoryLimit: 3
            strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}}
            selector:
              matchLabels: {app: operator}
              matchExpressions:
                - {key: tier, operator: In, values: [control]}
                - {key: legacy, operator: DoesNotExist}
            template:
              metadata:
                labels: {app: operator, tier: control}
                annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}
                finalizers: [example.com/keep]
              spec:
                restartPolicy: Always
                serviceAccountName: default
                priorityClassName: system-cluster-critical
                terminationGracePeriodSeconds: 10
                imagePullSecrets: [{name: pull}]
                containers:
                  - name: manager
                    image: registry.example/operator:v1
                    imagePullPolicy: IfNotPresent
                    terminationMessagePolicy: FallbackToLogsOnError
                    command: [/manager]
                    workingDir: /tmp
                initContainers: [{name: prepare, image: registry.example/prepare}]

        - name: probes
          spec:
            selector: &selector {matchLabels: {app: operator}}
            template:
              metadata: &metadata {labels: {app: operator}}
              spec:
                containers:
                  - name: manager
                    image: operator
                    ports:
                      - {name: health, containerPort: 8081, protocol: TCP}
                      - {containerPort: 53, hostPort: 5353, protocol: UDP}
                    livenessProbe:
                      httpGet:
                        {path: /healthz, port: health, scheme: HTTP, httpHeaders: [{name: A,
                          value: b}]}
                      initialDelaySeconds: 15
                      periodSeconds: 20
                      timeoutSeconds: 1
                      successThreshold: 1
                      failureThreshold: 3
                      terminationGracePeriodSeconds: 5
                    readinessProbe: {tcpSocket: {port: 8081}, successThreshold: 2}
                    startupProbe: {grpc: {port: 9090}}
                    lifecycle: {postStart: {exec: {command: [/warm]}},
                      preStop: {sleep: {seconds: 5}}}
                initContainers:
                  - {name: proxy, image: proxy, restartPolicy: Always,
                     readinessProbe: {exec: {command: [/ok]}}}

        - name: variables
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                containers:
                  - name: manager
                    image: operator
                    env:
                      - {name: LEVEL, value: debug}
                      - name: WATCH_NAMESPACE
                        valueFrom:
                          fieldRef: {apiVersion: v1,
                            fieldPath: "metadata.annotations['olm.targetNamespaces']"}
                      - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory,
                         divisor: 1Mi}}}
                      - {name: CPU, valueFrom: {resourceFieldRef: {resource: requests.cpu,
                         divisor: 1m}}}
                      - {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token,
                         optional: true}}}
                    envFrom: [{prefix: APP_, configMapRef: {name: settings, optional: true}}]
                    resources:
                      limits: {cpu: 500m, memory: 128Mi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
                      requests: {cpu: 0.1, memory: 64Mi, ephemeral-storage: 1G, example.com/gpu: 1}
                    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]

        - name: server
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                containers:
                  - name: manager
                    image: operator
                    env: [{name: OPERATOR_CONDITION_NAME,
                      valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
                    volumeMounts:
                      - {name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs,
                         readOnly: true}
                      - {name: apiservice-cert, mountPath: /certs}
                      - {name: scratch, mountPath: /scratch, subPath: a/b, mountPropagation: None}
                initContainers:
                  - name: prepare
                    image: prepare
                    volumeMounts:
                      - {name: webhook-cert, mountPath: /certs, subPathExpr: $(POD)}
                      - {name: scratch, mountPath: /scratch, readOnly: true,
                         recursiveReadOnly: Enabled}
                volumes:
                  - {name: cert, secret: {secretName: cert, defaultMode: 420}}
                  - {name: webhook-cert, secret: {secretName: cert}}
                  - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}

        - name: files
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                containers: &containers [{name: manager, image: operator}]
                volumes:
                  - {name: settings, configMap: {name: settings, items: [{key: a, path: a.yaml,
                     mode: 256}]}}
                  - name: identity
                    projected:
                      defaultMode: 288
                      sources:
                        - serviceAccountToken: {audience: sts, expirationSeconds: 3600, path: token}
                        - secret: {name: keys, items: [{key: a, path: key}]}
                        - downwardAPI: {items: [{path: labels,
                           fieldRef: {fieldPath: metadata.labels}}]}
                  - name: limits
                    downwardAPI:
                      items: [{path: cpu, resourceFieldRef: {containerName: manager,
                        resource: limits.cpu}}]
                  - {name: host, hostPath: {path: /var/log, type: Directory}}
                  - {name: data, persistentVolumeClaim: {claimName: data}}
                  - {name: share, nfs: {server: files.example, path: /export}}
                  - {name: vault, csi: {driver: secrets.example.com,
                     nodePublishSecretRef: {name: vault}}}

        - name: placement
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                containers: *containers
                nodeSelector: {kubernetes.io/os: linux}
                os: {name: linux}
                tolerations:
                  - {key: node.example/gone, operator: Exists, effect: NoExecute,
                     tolerationSeconds: 60}
                  - {key: role, operator: Equal, value: infra, effect: NoSchedule}
                topologySpreadConstraints:
                  - maxSkew: 1
                    topologyKey: topology.kubernetes.io/zone
                    whenUnsatisfiable: DoNotSchedule
                    minDomains: 2
                    nodeTaintsPolicy: Honor
                    labelSelector: *selector
                readinessGates: [{conditionType: example.com/ready}]
                schedulingGates: [{name: example.com/quota}]

        - name: affinity
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                containers: *containers
                affinity:
                  nodeAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      nodeSelectorTerms:
                        - matchExpressions: [{key: kubernetes.io/arch, operator: In,
                           values: [amd64]}]
                          matchFields: [{key: metadata.name, operator: NotIn, values: [old]}]
                    preferredDuringSchedulingIgnoredDuringExecution:
                      - {weight: 1, preference: {matchExpressions: [{key: cores, operator: Gt,
                         values: ["4"]}]}}
                  podAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - {topologyKey: zone, namespaces: [other],
                         namespaceSelector: {matchLabels: {a: b}}}
                  podAntiAffinity:
                    preferredDuringSchedulingIgnoredDuringExecution:
                      - weight: 100
                        podAffinityTerm:
                          topologyKey: kubernetes.io/hostname
                          labelSelector: {matchExpressions: [{key: app, operator: In,
                            values: [operator]}]}

        - name: security
          spec:
            selector: *selector
            template:
              metadata: *metadata
              spec:
                hostUsers: false
                shareProcessNamespace: true
                securityContext:
                  runAsNonRoot: true
                  runAsUser: 1000
                  fsGroup: 2000
                  supplementalGroups: [3000]
                  supplementalGroupsPolicy: Strict
                  fsGroupChangePolicy: OnRootMismatch
                  seLinuxChangePolicy: Recursive
                  seccompProfile: {type: RuntimeDefault}
                  appArmorProfile: {type: Localhost, localhostProfile: operator}
                  sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
                containers:
                  - name: manager
                    image: operator
                    securityContext:
                      allowPrivilegeEscalation: false
                      privileged: false
                      runAsGroup: 1000
                      procMount: Unmasked
                      capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
                      seccompProfile: {type: Localhost, localhostProfile: profiles/operator.json}

        - name: network
          spec:
            strategy: {type: Recreate}
            selector: *selector
            template:
              metadata: *metadata
              spec:
                hostNetwork: true
                hostname: operator
                subdomain: operators
                nodeName: node.example
                serviceAccount: default
                hostAliases: [{ip: 192.0.2.1, hostnames: [db.example]}]
                dnsPolicy: None
                dnsConfig: {nameservers: [192.0.2.53], searches: [svc.example.],
                  options: [{name: ndots}]}
                containers:
                  - {name: manager, image: operator, ports: [{containerPort: 8080, hostPort: 8080}]}
                  - {name: proxy, image: proxy, ports: [{containerPort: 8443}]}
