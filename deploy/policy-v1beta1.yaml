# Gives the pods of OLM's unpack Jobs the cpb image, as they are created. See docs/deploy.md.
# For Kubernetes 1.34 and 1.35, where the API server has this API enabled.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: cpb-unpack
spec:
  variables:
    - name: image
      expression: "'registry.example/olm/cpb:0.3.0'"
  # If anything here fails, the pod keeps OLM's images.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    namespaceSelector:
      matchExpressions:
        - {key: cpb.unpack, operator: NotIn, values: [disabled]}
  matchConditions:
    # Before OLM 0.32 the pod has no label. Its Job's name is a hash; a retry changes the suffix.
    - name: belongs-to-olm
      expression: >-
        'operatorframework.io/bundle-unpack-ref' in object.metadata.?labels.orValue({}) ||
        object.metadata.?ownerReferences.orValue([]).exists(owner,
          owner.apiVersion == 'batch/v1' && owner.kind == 'Job' &&
          owner.name.matches('^[0-9a-f]{58}[0-9a-z]{5}$'))
    # A pod with other commands might need more than the image has.
    - name: runs-the-three-steps
      expression: >-
        object.spec.?initContainers.orValue([]).exists(c, c.name == 'util' &&
          c.?command.orValue([]) == ['/bin/cp', '-Rv', '/bin/cpb', '/util/cpb']) &&
        object.spec.initContainers.exists(c, c.name == 'pull' &&
          c.?command.orValue([]) == ['/util/cpb', '/bundle']) &&
        object.spec.containers.exists(c, c.name == 'extract' &&
          c.?command.orValue([]).join(' ').startsWith('opm alpha bundle extract '))
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{
            metadata: Object.metadata{annotations: {'cpb.adoptedBy': 'policy'}},
            spec: Object.spec{
              initContainers: [Object.spec.initContainers{name: 'util', image: variables.image}],
              containers: [Object.spec.containers{name: 'extract', image: variables.image}]
            }
          }
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: cpb-unpack
spec:
  policyName: cpb-unpack
