# Valid objects. Each also gets, in turn, the fields of the others of its kind.
apiVersion: example.com/v1
kind: Objects
metadata: {name: objects}
spec:
  - apiVersion: v1
    kind: Service
    metadata: {name: internal}
    spec:
      selector: {app: manager}
      ports:
        - {name: web, port: 8080, targetPort: web, appProtocol: example.com/web}
        - {name: dns, port: 8080, targetPort: 53, protocol: UDP}
      sessionAffinity: ClientIP
      sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
      internalTrafficPolicy: Local
      trafficDistribution: PreferSameZone
      ipFamilyPolicy: PreferDualStack
      ipFamilies: [IPv4]
      externalIPs: [192.0.2.1]
  - apiVersion: v1
    kind: Service
    metadata: {name: headless}
    spec: {clusterIP: None, clusterIPs: [None]}
  - apiVersion: v1
    kind: Service
    metadata: {name: balanced}
    spec:
      type: LoadBalancer
      ports: [{name: web, port: 80, nodePort: 30080}]
      externalTrafficPolicy: Local
      healthCheckNodePort: 30081
      loadBalancerClass: example.com/class
      loadBalancerSourceRanges: [192.0.2.0/24]
      allocateLoadBalancerNodePorts: false
  - apiVersion: v1
    kind: Service
    metadata: {name: alias}
    spec: {type: ExternalName, externalName: example.com.}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      generateName: settings-
      finalizers: [example.com/keep, orphan]
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: a, uid: a, controller: true}]
    data: {a: b}
    binaryData: {b: Yg==}
  - {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: '', tls.key: ''}}
  - {apiVersion: v1, kind: Secret, metadata: {name: ssh}, type: kubernetes.io/ssh-auth, data: {ssh-privatekey: YQ==}}
  - {apiVersion: v1, kind: Secret, metadata: {name: basic}, type: kubernetes.io/basic-auth, stringData: {password: a}}
  - apiVersion: v1
    kind: Secret
    metadata: {name: pull}
    type: kubernetes.io/dockerconfigjson
    stringData: {.dockerconfigjson: '{"auths": {}}'}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: least, finalizers: [example.com/keep]}
    spec: {minAvailable: 1, selector: {matchLabels: {app: a}}, unhealthyPodEvictionPolicy: AlwaysAllow}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: most}, spec: {maxUnavailable: 50%}}
  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: urgent, finalizers: [example.com/keep]}
    value: 1000
    preemptionPolicy: Never
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: fence, finalizers: [example.com/keep]}
    spec:
      podSelector: {matchLabels: {app: a}}
      policyTypes: [Ingress, Egress]
      ingress:
        - ports: [{port: web}, {port: 100, endPort: 600, protocol: SCTP}]
          from: [{podSelector: {}, namespaceSelector: {matchLabels: {team: a}}}]
      egress:
        - to:
            - ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.128/25]}
            - ipBlock: {cidr: '2001:db8::/32', except: ['2001:db8:1::/48']}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: 'example:reader', finalizers: [example.com/keep]}
    aggregationRule: {clusterRoleSelectors: [{matchLabels: {team: a}}]}
    rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: reader}
    rules: [{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: reader}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects: [{kind: ServiceAccount, name: a}, {apiGroup: rbac.authorization.k8s.io, kind: User, name: a}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: reader}
    roleRef: {kind: ClusterRole, name: view}
    subjects: [{kind: ServiceAccount, name: a, namespace: a}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: cats.example.k8s.io
      annotations: {api-approved.kubernetes.io: 'https://example.com/1'}
      finalizers: [example.com/keep]
    spec:
      group: example.k8s.io
      scope: Namespaced
      names: {kind: Cat, plural: cats, singular: cat, listKind: Cats, shortNames: [c], categories: [pets]}
      conversion:
        strategy: Webhook
        webhook:
          conversionReviewVersions: [v1]
          clientConfig: {service: {name: a, namespace: a, path: /convert, port: 443}}
      versions:
        - name: v1
          served: true
          storage: true
          deprecated: true
          deprecationWarning: Use dogs.
          selectableFields: [{jsonPath: .spec.color}]
          additionalPrinterColumns: [{name: Age, type: date, format: date-time, jsonPath: .a}]
          subresources:
            status: {}
            scale: {specReplicasPath: .spec.a, statusReplicasPath: .status.a, labelSelectorPath: .spec.b}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                kind: {type: string}
                metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}
                spec: {type: object, properties: {color: {type: string}}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: dogs.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Dog, plural: dogs}
      conversion:
        strategy: Webhook
        webhook: {conversionReviewVersions: [v1beta1], clientConfig: {url: 'https://example.com/a'}}
      versions:
        - name: v1
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties: {a: {type: integer}}
              oneOf: [{properties: {a: {minimum: 1}}}]
