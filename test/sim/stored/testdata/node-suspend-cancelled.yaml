legend:
  95e4fadb-e12c-4aeb-95c3-885a3ac00aad: cluster
  be5484e5-9167-4345-85fc-ab0f6d856185: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  54955fef-84db-4e1b-b53a-70388a4666bc: node of worker-2
  eefe2eff-c6ce-4787-97cd-97f84f3567fa: node of worker-3
  0cdf30de-3ade-4b9e-b565-a7206b22bba1: node of worker-4
moments:
- at: '2026-12-30T10:29:34.940543038Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: suspend, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:34.730928Z', sentAt: '2026-12-30T10:29:34.730928Z'}, callNode: be5484e5-9167-4345-85fc-ab0f6d856185,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:34.893471Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 95e4fadb-e12c-4aeb-95c3-885a3ac00aad, conditions: [{lastTransitionTime: '2026-12-30T10:29:34Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:34Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:34Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '456', disrupted: [be5484e5-9167-4345-85fc-ab0f6d856185], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: be5484e5-9167-4345-85fc-ab0f6d856185,
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:29:34Z', step: Settling, stepStartedAt: '2026-12-30T10:29:34.893472Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:33.515326Z', routes: [{confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [192.0.2.11,
            192.0.2.14], node: 0cdf30de-3ade-4b9e-b565-a7206b22bba1}, {confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 54955fef-84db-4e1b-b53a-70388a4666bc}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.11, 192.0.2.12], node: be5484e5-9167-4345-85fc-ab0f6d856185}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.13, 192.0.2.14], node: eefe2eff-c6ce-4787-97cd-97f84f3567fa}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:35.757501333Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: suspend, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:35.742923Z', sentAt: '2026-12-30T10:29:35.742923Z'}, callNode: be5484e5-9167-4345-85fc-ab0f6d856185,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:34.893471Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 95e4fadb-e12c-4aeb-95c3-885a3ac00aad, conditions: [{lastTransitionTime: '2026-12-30T10:29:34Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:34Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:34Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '456', disrupted: [be5484e5-9167-4345-85fc-ab0f6d856185], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: be5484e5-9167-4345-85fc-ab0f6d856185,
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:29:34Z', step: ResumingAgain, stepStartedAt: '2026-12-30T10:29:35.735239Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:33.515326Z', routes: [{confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [192.0.2.11,
            192.0.2.14], node: 0cdf30de-3ade-4b9e-b565-a7206b22bba1}, {confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 54955fef-84db-4e1b-b53a-70388a4666bc}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.11, 192.0.2.12], node: be5484e5-9167-4345-85fc-ab0f6d856185}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.13, 192.0.2.14], node: eefe2eff-c6ce-4787-97cd-97f84f3567fa}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:35.831409541Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: suspend, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:29:35.742923Z', sentAt: '2026-12-30T10:29:35.820222Z'}, callNode: be5484e5-9167-4345-85fc-ab0f6d856185,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:34.893471Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 95e4fadb-e12c-4aeb-95c3-885a3ac00aad, conditions: [{lastTransitionTime: '2026-12-30T10:29:34Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:34Z',
          message: 'restoring service before ending: resume request sent, waiting for its effect', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:34Z', message: 'restoring service before ending:
            resume request sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '456', disrupted: [be5484e5-9167-4345-85fc-ab0f6d856185], message: 'restoring service before ending: resume
        request sent, waiting for its effect', nodeUUID: be5484e5-9167-4345-85fc-ab0f6d856185, observedGeneration: 2, phase: Running,
      startedAt: '2026-12-30T10:29:34Z', step: ResumingAgain, stepStartedAt: '2026-12-30T10:29:35.735239Z', storageNode: simplyblock-node-53357c,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:33.515326Z', routes: [{confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [192.0.2.11,
            192.0.2.14], node: 0cdf30de-3ade-4b9e-b565-a7206b22bba1}, {confirmedAt: '2026-12-30T10:29:34.211189Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 54955fef-84db-4e1b-b53a-70388a4666bc}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.11, 192.0.2.12], node: be5484e5-9167-4345-85fc-ab0f6d856185}, {confirmedAt: '2026-12-30T10:29:34.211189Z',
          hosts: [192.0.2.13, 192.0.2.14], node: eefe2eff-c6ce-4787-97cd-97f84f3567fa}]}}
  nodeLocks: {simplyblock-node-53357c: op}
