legend:
  37ba14af-cb68-4b20-9448-300646112c26: node of worker-1
  ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9: node of worker-2
  44d1a81f-b31f-4328-b2e8-b8adb5ce2159: node of worker-3
  9c7f9b2b-9f77-409a-8b51-e568f37ea927: node of worker-4
moments:
- at: '2026-12-30T10:35:16.282500084Z'
  written: cluster
  cluster: {budget: {readAt: '2026-12-30T10:35:16.119175Z', routes: [{confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.11,
            192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{claim: {intent: Stop, nodes: [
            37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:16.268853Z', worker: worker-1.example.com}, cordoned: true,
        message: waiting for the safety budget, phase: detected, serving: [37ba14af-cb68-4b20-9448-300646112c26], startedAt: '2026-12-30T10:35:16Z',
        step: Stopping, stepStartedAt: '2026-12-30T10:35:16.258108Z', worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/eviction-attempt: '2026-12-30T10:35:16.222981799Z'}
- at: '2026-12-30T10:35:16.467874726Z'
  written: cluster
  cluster: {budget: {claims: [{granted: true, holder: {kind: Node, name: worker-1.example.com, uid: drain/worker-1.example.com}, intent: Stop,
          nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:16.268853Z', turn: true, worker: worker-1.example.com}],
      readAt: '2026-12-30T10:35:16.308800Z', routes: [{confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.11, 192.0.2.12],
          node: 37ba14af-cb68-4b20-9448-300646112c26}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.11, 192.0.2.14],
          node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.12, 192.0.2.13],
          node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{call: {firstSentAt: '2026-12-30T10:35:16.452991Z', sentAt: '2026-12-30T10:35:16.452991Z'},
        callNode: 37ba14af-cb68-4b20-9448-300646112c26, claim: {intent: Stop, nodes: [37ba14af-cb68-4b20-9448-300646112c26],
          since: '2026-12-30T10:35:16.268853Z', worker: worker-1.example.com}, cordoned: true, disrupted: [37ba14af-cb68-4b20-9448-300646112c26],
        message: waiting for the safety budget, phase: shutdown_called, serving: [37ba14af-cb68-4b20-9448-300646112c26], startedAt: '2026-12-30T10:35:16Z',
        step: Stopping, stepStartedAt: '2026-12-30T10:35:16.258108Z', worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/eviction-attempt: '2026-12-30T10:35:16.222981799Z'}
- at: '2026-12-30T10:35:16.532115956Z'
  written: cluster
  cluster: {budget: {claims: [{granted: true, holder: {kind: Node, name: worker-1.example.com, uid: drain/worker-1.example.com}, intent: Stop,
          nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:16.268853Z', turn: true, worker: worker-1.example.com}],
      readAt: '2026-12-30T10:35:16.308800Z', routes: [{confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.11, 192.0.2.12],
          node: 37ba14af-cb68-4b20-9448-300646112c26}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.11, 192.0.2.14],
          node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.12, 192.0.2.13],
          node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{call: {accepted: true, firstSentAt: '2026-12-30T10:35:16.452991Z',
          sentAt: '2026-12-30T10:35:16.513202Z'}, callNode: 37ba14af-cb68-4b20-9448-300646112c26, claim: {intent: Stop, nodes: [
            37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:16.268853Z', worker: worker-1.example.com}, cordoned: true,
        disrupted: [37ba14af-cb68-4b20-9448-300646112c26], message: 'shutdown request sent, waiting for its effect', phase: shutdown_called,
        serving: [37ba14af-cb68-4b20-9448-300646112c26], startedAt: '2026-12-30T10:35:16Z', step: Stopping, stepStartedAt: '2026-12-30T10:35:16.258108Z',
        worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/eviction-attempt: '2026-12-30T10:35:16.222981799Z', ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
- at: '2026-12-30T10:35:17.152513524Z'
  written: cluster
  cluster: {budget: {charges: [{node: 37ba14af-cb68-4b20-9448-300646112c26}], claims: [{granted: true, holder: {kind: Node, name: worker-1.example.com,
            uid: drain/worker-1.example.com}, intent: Stop, nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:16.268853Z',
          turn: true, worker: worker-1.example.com}], outages: [{drain: true, node: 37ba14af-cb68-4b20-9448-300646112c26, since: '2026-12-30T10:35:16Z'}],
      readAt: '2026-12-30T10:35:16.561018Z', routes: [{confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26},
        {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159},
        {confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{callNode: 37ba14af-cb68-4b20-9448-300646112c26,
        cordoned: true, disrupted: [37ba14af-cb68-4b20-9448-300646112c26], message: released; its storage starts again when
          it is uncordoned, phase: draining, startedAt: '2026-12-30T10:35:16Z', step: Released, stepStartedAt: '2026-12-30T10:35:17.141922Z',
        worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/eviction-attempt: '2026-12-30T10:35:16.222981799Z', ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
- at: '2026-12-30T10:35:18.544727329Z'
  written: cluster
  cluster: {budget: {charges: [{node: 37ba14af-cb68-4b20-9448-300646112c26}], outages: [{drain: true, node: 37ba14af-cb68-4b20-9448-300646112c26,
          since: '2026-12-30T10:35:16Z'}], readAt: '2026-12-30T10:35:17.172096Z', routes: [{confirmedAt: '2026-12-30T10:35:16.799423Z',
          hosts: [192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159}, {confirmedAt: '2026-12-30T10:35:16.799423Z',
          hosts: [192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [
            192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{callNode: 37ba14af-cb68-4b20-9448-300646112c26,
        claim: {intent: Start, nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:18.528254Z', worker: worker-1.example.com},
        disrupted: [37ba14af-cb68-4b20-9448-300646112c26], message: waiting for the safety budget, phase: restart_called, startedAt: '2026-12-30T10:35:16Z',
        step: Starting, stepStartedAt: '2026-12-30T10:35:18.369504Z', worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
- at: '2026-12-30T10:35:18.664085151Z'
  written: cluster
  cluster: {budget: {charges: [{node: 37ba14af-cb68-4b20-9448-300646112c26}], claims: [{holder: {kind: Node, name: worker-1.example.com,
            uid: drain/worker-1.example.com}, intent: Start, nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:18.528254Z',
          turn: true, worker: worker-1.example.com}], outages: [{drain: true, node: 37ba14af-cb68-4b20-9448-300646112c26, since: '2026-12-30T10:35:16Z'}],
      readAt: '2026-12-30T10:35:18.521455Z', routes: [{confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26},
        {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159},
        {confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{call: {firstSentAt: '2026-12-30T10:35:18.647134Z',
          sentAt: '2026-12-30T10:35:18.647135Z'}, callNode: 37ba14af-cb68-4b20-9448-300646112c26, claim: {intent: Start, nodes: [
            37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:18.528254Z', worker: worker-1.example.com}, disrupted: [
          37ba14af-cb68-4b20-9448-300646112c26], message: waiting for the safety budget, phase: restart_called, startedAt: '2026-12-30T10:35:16Z',
        step: Starting, stepStartedAt: '2026-12-30T10:35:18.369504Z', worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
- at: '2026-12-30T10:35:18.728733916Z'
  written: cluster
  cluster: {budget: {charges: [{node: 37ba14af-cb68-4b20-9448-300646112c26}], claims: [{holder: {kind: Node, name: worker-1.example.com,
            uid: drain/worker-1.example.com}, intent: Start, nodes: [37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:18.528254Z',
          turn: true, worker: worker-1.example.com}], outages: [{drain: true, node: 37ba14af-cb68-4b20-9448-300646112c26, since: '2026-12-30T10:35:16Z'}],
      readAt: '2026-12-30T10:35:18.521455Z', routes: [{confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26},
        {confirmedAt: '2026-12-30T10:35:15.739239Z', hosts: [192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159},
        {confirmedAt: '2026-12-30T10:35:16.799423Z', hosts: [192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{call: {accepted: true, firstSentAt: '2026-12-30T10:35:18.647134Z',
          sentAt: '2026-12-30T10:35:18.722277Z'}, callNode: 37ba14af-cb68-4b20-9448-300646112c26, claim: {intent: Start, nodes: [
            37ba14af-cb68-4b20-9448-300646112c26], since: '2026-12-30T10:35:18.528254Z', worker: worker-1.example.com}, disrupted: [
          37ba14af-cb68-4b20-9448-300646112c26], message: 'restart request sent, waiting for its effect', phase: restart_called,
        startedAt: '2026-12-30T10:35:16Z', step: Starting, stepStartedAt: '2026-12-30T10:35:18.369504Z', worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
- at: '2026-12-30T10:35:20.549757435Z'
  written: cluster
  cluster: {budget: {charges: [{calmSince: '2026-12-30T10:35:20.299403Z', node: 37ba14af-cb68-4b20-9448-300646112c26, resyncing: true}],
      claims: [{holder: {kind: Node, name: worker-1.example.com, uid: drain/worker-1.example.com}, intent: Start, nodes: [37ba14af-cb68-4b20-9448-300646112c26],
          since: '2026-12-30T10:35:18.528254Z', worker: worker-1.example.com}], outages: [{drain: true, node: 37ba14af-cb68-4b20-9448-300646112c26,
          since: '2026-12-30T10:35:16Z'}], readAt: '2026-12-30T10:35:20.299403Z', routes: [{confirmedAt: '2026-12-30T10:35:20.374857Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 37ba14af-cb68-4b20-9448-300646112c26}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 44d1a81f-b31f-4328-b2e8-b8adb5ce2159}, {confirmedAt: '2026-12-30T10:35:20.374857Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 9c7f9b2b-9f77-409a-8b51-e568f37ea927}, {confirmedAt: '2026-12-30T10:35:15.739239Z',
          hosts: [192.0.2.12, 192.0.2.13], node: ede0dfe7-cea9-4f36-9cb6-27ecfd1cd5b9}]}, drains: [{callNode: 37ba14af-cb68-4b20-9448-300646112c26,
        disrupted: [37ba14af-cb68-4b20-9448-300646112c26], message: its nodes have been started; waiting until they are back
          in sync, phase: restart_called, startedAt: '2026-12-30T10:35:16Z', step: Resyncing, stepStartedAt: '2026-12-30T10:35:20.536503Z',
        worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/stopped-nodes: 37ba14af-cb68-4b20-9448-300646112c26}
