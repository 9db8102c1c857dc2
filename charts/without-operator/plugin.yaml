# Helm 4 takes a post-renderer only as a plugin. Helm 3 takes the path of the script itself.
apiVersion: v1
name: without-operator
version: 1.0.0
type: postrenderer/v1
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/filter
