# What policy.yaml does, for a cluster that has Kyverno 1.10 or later. docs/deploy.md says more.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: cpb-unpack
  annotations:
    # Kyverno would otherwise change the Jobs too, and OLM replaces a Job that was changed.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  # If anything here fails, the pod keeps OLM's images.
  failurePolicy: Ignore
  rules:
    - name: use-cpb
      context:
        - name: cpb
          variable:
            value: registry.example/olm/cpb:0.2.0
      match:
        any:
          - resources:
              kinds: [Pod]
              operations: [CREATE]
              namespaceSelector:
                matchExpressions:
                  - {key: cpb.unpack, operator: NotIn, values: [disabled]}
      preconditions:
        # Before OLM 0.32 the pod has no label. Its Job is named by a hash, whose end a retry replaces.
        any:
          - key: >-
              {{ contains(keys(request.object.metadata.labels || `{}`), 'operatorframework.io/bundle-unpack-ref') }}
            operator: Equals
            value: true
          - key: >-
              {{ regex_match('^[0-9a-f]{58}[0-9a-z]{5}$', (request.object.metadata.ownerReferences || `[]`)[?apiVersion == 'batch/v1' && kind == 'Job'].name | [0] || '') }}
            operator: Equals
            value: true
        # A pod with other commands might need more than the image has.
        all:
          - key: "{{ join(' ', (request.object.spec.initContainers || `[]`)[?name == 'util'].command[]) }}"
            operator: Equals
            value: /bin/cp -Rv /bin/cpb /util/cpb
          - key: "{{ join(' ', (request.object.spec.initContainers || `[]`)[?name == 'pull'].command[]) }}"
            operator: Equals
            value: /util/cpb /bundle
          - key: "{{ starts_with(join(' ', request.object.spec.containers[?name == 'extract'].command[]), 'opm alpha bundle extract ') }}"
            operator: Equals
            value: true
      mutate:
        patchStrategicMerge:
          metadata:
            annotations:
              cpb.adoptedBy: policy
          spec:
            initContainers:
              - {name: util, image: "{{ cpb }}"}
            containers:
              - {name: extract, image: "{{ cpb }}"}
