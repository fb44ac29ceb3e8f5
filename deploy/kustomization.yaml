# Points OLM's catalog operator at the images that a ConfigMap named cpb-images gives under the keys
# `util` and `opm`. docs/deploy.md has an example.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  # Appended, because a flag's last value wins, while the place and the spelling of the flags that
  # are already there differ between OLM's releases.
  - target:
      kind: Deployment
      name: catalog-operator
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --util-image=CPB_UTIL}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --opmImage=CPB_OPM}
  # The ConfigMap is a setting of this component, and is not applied.
  - target:
      kind: ConfigMap
      name: cpb-images
    patch: |-
      kind: ConfigMap
      metadata:
        name: cpb-images
        annotations:
          config.kubernetes.io/local-config: "true"

replacements:
  - source: {kind: ConfigMap, name: cpb-images, fieldPath: data.util}
    targets:
      - select: {kind: Deployment, name: catalog-operator}
        fieldPaths: ["spec.template.spec.containers.0.args.[=CPB_UTIL]"]
        options: {delimiter: "=", index: 1}
  - source: {kind: ConfigMap, name: cpb-images, fieldPath: data.opm}
    targets:
      - select: {kind: Deployment, name: catalog-operator}
        fieldPaths: ["spec.template.spec.containers.0.args.[=CPB_OPM]"]
        options: {delimiter: "=", index: 1}
