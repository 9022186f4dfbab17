# Cluster API's own references are already updated on a rename. This reference is the provider's.
nameReference:
  - kind: AWSClusterRoleIdentity
    fieldSpecs:
      - {kind: AWSManagedControlPlane, path: spec/identityRef/name}
