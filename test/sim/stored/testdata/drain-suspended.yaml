legend:
  2e104570-9bac-4776-8dbf-0eb52781c414: node of worker-1
  efad18db-a5b6-4f38-a4e9-d1e2828e122f: node of worker-2
  15eabc10-7957-4e88-87ea-3e1d2e1bf843: node of worker-3
  95f32297-7e46-4e09-a09b-79da87070a79: node of worker-4
moments:
- at: '2026-12-30T10:35:32.960880823Z'
  written: cluster
  cluster: {budget: {charges: [{node: 2e104570-9bac-4776-8dbf-0eb52781c414}], claims: [{granted: true, holder: {kind: Node, name: worker-1.example.com,
            uid: drain/worker-1.example.com}, intent: Stop, nodes: [2e104570-9bac-4776-8dbf-0eb52781c414], since: '2026-12-30T10:35:31.943942Z',
          turn: true, worker: worker-1.example.com}], outages: [{drain: true, node: 2e104570-9bac-4776-8dbf-0eb52781c414, since: '2026-12-30T10:35:32Z'}],
      readAt: '2026-12-30T10:35:32.499376Z', routes: [{confirmedAt: '2026-12-30T10:35:30.940433Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 15eabc10-7957-4e88-87ea-3e1d2e1bf843}, {confirmedAt: '2026-12-30T10:35:32.636758Z', hosts: [192.0.2.12], node: 2e104570-9bac-4776-8dbf-0eb52781c414},
        {confirmedAt: '2026-12-30T10:35:32.636758Z', hosts: [192.0.2.14], node: 95f32297-7e46-4e09-a09b-79da87070a79}, {confirmedAt: '2026-12-30T10:35:30.940433Z',
          hosts: [192.0.2.12, 192.0.2.13], node: efad18db-a5b6-4f38-a4e9-d1e2828e122f}]}, drains: [{callNode: 2e104570-9bac-4776-8dbf-0eb52781c414,
        disrupted: [2e104570-9bac-4776-8dbf-0eb52781c414], message: released; its storage starts again when ballast.simplyblock.io/release
          is removed, phase: draining, startedAt: '2026-12-30T10:35:31Z', step: Released, stepStartedAt: '2026-12-30T10:35:32.943189Z',
        suspended: [2e104570-9bac-4776-8dbf-0eb52781c414], worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/release: 'true', ballast.simplyblock.io/stopped-nodes: 2e104570-9bac-4776-8dbf-0eb52781c414}
- at: '2026-12-30T10:35:35.410816977Z'
  written: cluster
  cluster: {budget: {charges: [{calmSince: '2026-12-30T10:35:35.267902Z', node: 2e104570-9bac-4776-8dbf-0eb52781c414, resyncing: true}],
      claims: [{holder: {kind: Node, name: worker-1.example.com, uid: drain/worker-1.example.com}, intent: Start, nodes: [2e104570-9bac-4776-8dbf-0eb52781c414],
          since: '2026-12-30T10:35:33.463133Z', worker: worker-1.example.com}], outages: [{drain: true, node: 2e104570-9bac-4776-8dbf-0eb52781c414,
          since: '2026-12-30T10:35:32Z'}], readAt: '2026-12-30T10:35:35.267902Z', routes: [{confirmedAt: '2026-12-30T10:35:30.940433Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 15eabc10-7957-4e88-87ea-3e1d2e1bf843}, {confirmedAt: '2026-12-30T10:35:35.310531Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 2e104570-9bac-4776-8dbf-0eb52781c414}, {confirmedAt: '2026-12-30T10:35:35.310531Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 95f32297-7e46-4e09-a09b-79da87070a79}, {confirmedAt: '2026-12-30T10:35:30.940433Z',
          hosts: [192.0.2.12, 192.0.2.13], node: efad18db-a5b6-4f38-a4e9-d1e2828e122f}]}, drains: [{call: {firstSentAt: '2026-12-30T10:35:35.402839Z',
          sentAt: '2026-12-30T10:35:35.402840Z'}, callNode: 2e104570-9bac-4776-8dbf-0eb52781c414, disrupted: [2e104570-9bac-4776-8dbf-0eb52781c414],
        message: worker-1_8081 (2e104570) is in_restart, phase: restart_called, startedAt: '2026-12-30T10:35:31Z', step: Suspending,
        stepStartedAt: '2026-12-30T10:35:35.397418Z', suspended: [2e104570-9bac-4776-8dbf-0eb52781c414], worker: worker-1.example.com}]}
  workerAnnotations: {ballast.simplyblock.io/stopped-nodes: 2e104570-9bac-4776-8dbf-0eb52781c414}
