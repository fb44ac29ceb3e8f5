schema: olm.package
name: snapshot-operator
defaultChannel: stable
---
schema: olm.channel
package: snapshot-operator
name: stable
entries:
  - name: snapshot-operator.v1.0.0
  - name: snapshot-operator.v1.1.0
    replaces: snapshot-operator.v1.0.0
  - name: snapshot-operator.v1.2.0
    replaces: snapshot-operator.v1.1.0
---
schema: olm.bundle
package: snapshot-operator
name: snapshot-operator.v1.0.0
image: registry.example/snapshot-operator-bundle:v1.0.0
properties:
  - type: olm.package
    value: {packageName: snapshot-operator, version: 1.0.0}
---
schema: olm.bundle
package: snapshot-operator
name: snapshot-operator.v1.1.0
image: registry.example/snapshot-operator-bundle:v1.1.0
properties:
  - type: olm.package
    value: {packageName: snapshot-operator, version: 1.1.0}
---
schema: olm.bundle
package: snapshot-operator
name: snapshot-operator.v1.2.0
image: registry.example/snapshot-operator-bundle:v1.2.0
properties:
  - type: olm.package
    value: {packageName: snapshot-operator, version: 1.2.0}
