# The configuration of crd-ref-docs.
processor:
  ignoreTypes: ["List$", "Decoding$"]
  ignoreFields: ["TypeMeta$", "ObjectMeta$", "metadata$", "Decoding$"]
render:
  kubernetesVersion: "1.34"
