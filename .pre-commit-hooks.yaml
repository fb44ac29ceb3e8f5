- id: cpb-check
  name: cpb check
  description: Tell whether the bundles and catalogs that changed will install. Builds cpb with cargo.
  language: rust
  entry: cpb check --changed
  files: (^|/)(manifests|metadata|[^/]*catalog[^/]*|v4\.[0-9]+)/
  # operator-sdk keeps a bundle's kustomize sources there.
  exclude: (^|/)config/manifests/
  require_serial: true

- id: cpb-check-installed
  name: cpb check
  description: The same, with the cpb that is on PATH.
  language: system
  entry: cpb check --changed
  files: (^|/)(manifests|metadata|[^/]*catalog[^/]*|v4\.[0-9]+)/
  exclude: (^|/)config/manifests/
  require_serial: true
