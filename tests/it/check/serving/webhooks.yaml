# An operator that both OLMs would accept, but for its APIService. Every field of a webhook is here.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: operator}
spec:
  version: 1.0.0
  installModes: [{type: AllNamespaces, supported: true}]
  customresourcedefinitions:
    owned: [{name: others.example.com, version: v1, kind: Other}]
  install:
    strategy: deployment
    spec:
      deployments:
        - name: manager
          spec:
            selector: {matchLabels: {app: manager}}
            template:
              metadata: {labels: {app: manager}}
              spec: {containers: [{name: manager, image: manager}]}
  apiservicedefinitions:
    owned:
      - {group: api.example.com, version: v1, kind: A, deploymentName: manager, containerPort: 8080}
  webhookdefinitions:
    - type: MutatingAdmissionWebhook
      generateName: mutate.example.com
      deploymentName: manager
      containerPort: 443
      targetPort: 9443
      webhookPath: /mutate/v1
      admissionReviewVersions: [v1, v1alpha1]
      sideEffects: NoneOnDryRun
      failurePolicy: Ignore
      matchPolicy: Exact
      reinvocationPolicy: IfNeeded
      timeoutSeconds: 30
      objectSelector:
        matchLabels: {example.com/app: other}
        matchExpressions:
          - {key: tier, operator: In, values: [front]}
          - {key: skip, operator: DoesNotExist}
      rules:
        - operations: [CREATE, UPDATE]
          apiGroups: ['', apps]
          apiVersions: [v1, v2]
          resources: [pods/log, pods/*, '*/scale', pods, '*']
          scope: Namespaced
        - {operations: ['*'], apiGroups: [example.com], apiVersions: ['*'], resources: ['*/*']}
    - type: ValidatingAdmissionWebhook
      generateName: validate.example.com
      deploymentName: manager
      containerPort: 8443
      targetPort: webhook
      admissionReviewVersions: [v1beta1]
      sideEffects: None
      reinvocationPolicy: Never
    - type: ConversionWebhook
      generateName: convert
      deploymentName: manager
      containerPort: 443
      targetPort: 9443
      webhookPath: /convert/
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Fail
      conversionCRDs: [others.example.com]
