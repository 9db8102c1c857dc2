# The configuration of crd-ref-docs.
processor:
  ignoreTypes: ["List$"]
  ignoreFields: ["TypeMeta$", "ObjectMeta$", "metadata$"]
render:
  kubernetesVersion: "1.34"
