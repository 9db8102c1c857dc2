# Ballast's commands in k9s. Copy this file to ~/.config/k9s/plugins/ballast.yaml; docs/check.md lists the keys.
# Names reach the shell only as arguments, never as part of its script. Those marked dangerous are off in k9s --readonly.
plugins:
  ballast-check:
    shortCut: Shift-H
    description: Ballast check
    scopes: [storageclusters]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, &run 'kubectl "$@"; printf "\nPress Enter. "; read -r _', sh,
      ballast, check, --storage-cluster=$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-plan-upgrade:
    shortCut: Shift-D
    description: Plan upgrade
    scopes: [storageclusters]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, plan, upgrade, --storage-cluster=$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-why-worker:
    shortCut: Shift-W
    description: Ballast why
    scopes: [nodes]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, why, worker/$NAME, --context=$CONTEXT]
  ballast-plan-drain:
    shortCut: Shift-D
    description: Plan drain
    scopes: [nodes]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, plan, drain, $NAME, --context=$CONTEXT]
  ballast-maintenance-start:
    shortCut: Shift-B
    description: Stop its storage
    scopes: [nodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, maintenance, start, $NAME, --context=$CONTEXT]
  ballast-maintenance-end:
    shortCut: Shift-E
    description: Start its storage
    scopes: [nodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, maintenance, end, $NAME, --context=$CONTEXT]
  ballast-why-node:
    shortCut: Shift-W
    description: Ballast why
    scopes: [storagenodes]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, why, node/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-plan-restart:
    shortCut: Shift-D
    description: Plan restart
    scopes: [storagenodes]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, plan, restart, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-plan-remove:
    shortCut: Shift-G
    description: Plan removal
    scopes: [storagenodes]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, plan, remove, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-restart:
    shortCut: Shift-B
    description: Restart
    scopes: [storagenodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, node, restart, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-suspend:
    shortCut: Shift-U
    description: Suspend
    scopes: [storagenodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, node, suspend, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-resume:
    shortCut: Shift-E
    description: Resume
    scopes: [storagenodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, node, resume, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-remove:
    shortCut: Shift-Q
    description: Remove
    scopes: [storagenodes]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, node, remove, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-why-pvc:
    shortCut: Shift-W
    description: Ballast why
    scopes: [persistentvolumeclaims]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, why, pvc/$NAMESPACE/$NAME, --context=$CONTEXT]
  ballast-backup:
    shortCut: Shift-B
    description: Back up
    scopes: [persistentvolumeclaims]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, backup, create, $NAMESPACE/$NAME, --context=$CONTEXT]
  ballast-why-operation:
    shortCut: Shift-W
    description: Ballast why
    scopes: [storagenodeops, storageclusterops, volumemigrations]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, why, op/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  ballast-cancel:
    shortCut: Shift-Q
    description: Cancel
    scopes: [storagenodeops, storageclusterops, volumemigrations]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh,
      ballast, cancel, $NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
