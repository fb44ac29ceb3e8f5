# Valid schemas of a property, under a kind so that kubectl reads them.
apiVersion: example.com/v1
kind: Schemas
metadata: {name: schemas}
spec:
  - {type: integer, default: 8, minimum: 2, maximum: 101, exclusiveMinimum: true, multipleOf: 2}
  - {type: number, default: 31, maximum: 31, exclusiveMaximum: false, enum: [31, 0.5]}
  - {type: string, default: ab, minLength: 2, maxLength: 3, nullable: true}
  - {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], default: 1}
  - {x-kubernetes-preserve-unknown-fields: true, default: [{a: 1}]}
  - type: array
    items: {type: string}
    x-kubernetes-list-type: set
    minItems: 1
    maxItems: 1
    default: [a]
  - type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [a]
    items: {type: object, required: [a], properties: {a: {type: string, nullable: false}}}
  - type: object
    required: [a]
    properties: {a: {type: integer, default: 1}, b: {type: string, nullable: true}}
    maxProperties: 2
    default: {a: 1, b: null}
  - type: object
    additionalProperties: {type: integer, minimum: 1, default: 1}
    x-kubernetes-map-type: atomic
    minProperties: 1
    default: {a: 1}
  - type: object
    x-kubernetes-embedded-resource: true
    properties: {kind: {type: string}}
    not: {required: [a], properties: {a: {minLength: 1}}}
