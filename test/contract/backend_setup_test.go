package contract_test

import (
	"net/http"
	"time"
)

const (
	replayClusters = "/api/v2/clusters/"
	replayProd     = replayClusters + "#4e8a/"
	replayNodes    = replayProd + "storage-nodes/"
	replayFirst    = replayNodes + "#0a3f/"
	replayPool     = replayProd + "storage-pools/#fe0f/"
	replayFTT2     = replayClusters + "#61dd/"
	replayFTT2Node = replayFTT2 + "storage-nodes/"
)

func replayUntil(target, status string) func(*replayWorld) {
	return func(w *replayWorld) { w.untilStatus(target, status) }
}

func replayPass(duration time.Duration) func(*replayWorld) {
	return func(w *replayWorld) { w.pass(duration) }
}

// replaySetUp holds what happened off the record, under the name of the exchange that came next.
// It uses nothing but the API, the clock and the loss of samples.
var replaySetUp = map[string]func(*replayWorld){
	"cluster.get.after-failed-activate": (*replayWorld).settle,
	"node.get.before-activation": func(w *replayWorld) {
		w.settle()
		w.nameLast(replayNodes, "#0a3f")
		w.addNodes(replayProd, 12, "#89b4", "#e6bf", "#fa29")
	},
	"cluster.get.active":         (*replayWorld).settle,
	"node.list":                  (*replayWorld).settle,
	"task.get.node-add.retrying": replayUntil(replayProd+"tasks/#dd25/", "suspended"),
	"task.get.node-add.gave-up":  (*replayWorld).settle,
	"device.get":                 func(w *replayWorld) { w.nameLast(replayFirst+"devices/", "#2714", "#49c9") },
	"pool.create.qos":            func(w *replayWorld) { w.must(http.MethodPut, replayPool, `{"max_size": 0}`) },
	"volume.iostats.no-samples":  func(w *replayWorld) { w.backend.SetSamplesLost(true) },
	"volume.get.after-deletion":  (*replayWorld).settle,

	"migration.create.same-node": func(w *replayWorld) {
		w.createVolume("#3330", "mig", "#0a3f")
		w.create("#f53d", replayPool+"volumes/#3330/snapshots", `{"name": "migsnap"}`)
	},
	"node.get.after-swallowed-shutdown":        replayPass(time.Minute),
	"node.get.after-swallowed-forced-shutdown": replayPass(time.Minute),
	"cluster.get.during-migration":             replayPass(3 * time.Second),
	"migration.get.done":                       (*replayWorld).settle,
	"migration.get.cancelled-after-rollback":   (*replayWorld).settle,
	"cluster.get.one-node-suspended":           (*replayWorld).settle,
	"migration.get.expired-after-5-minutes":    replayPass(5 * time.Minute),
	"cluster.get.rebalancing":                  func(w *replayWorld) { w.until(replayProd, `"is_re_balancing":true`) },
	"node.delete.snapshot-left-behind": func(w *replayWorld) {
		w.settle()
		w.createVolume("#0242", "parent", "#e6bf")
		w.create("#7190", replayPool+"volumes/#0242/snapshots", `{"name": "shared"}`)
		w.create("#a0f7", replayPool+"volumes/", `{"name": "child", "snapshot_id": "#7190"}`)
		w.migrate("#f39c", "#a0f7", "#89b4")
		w.migrate("#5f35", "#0242", "#89b4")
		w.migrate("#9ad5", "#3330", "#0a3f")
	},

	"backup.create": func(w *replayWorld) {
		w.createVolume("#77b7", "bak", "#89b4")
		w.create("#8532", replayPool+"volumes/#77b7/snapshots", `{"name": "b1"}`)
		w.pass(time.Second) // The order of two snapshots from one second is left to chance.
		w.create("#4e75", replayPool+"volumes/#77b7/snapshots", `{"name": "b2"}`)
	},
	"backup.get.pending":   func(w *replayWorld) { w.nameLast(replayProd+"backups/", "#227b") },
	"backup.get.completed": (*replayWorld).settle,
	"volume.get.restored":  (*replayWorld).settle,
	"backup.list.merging":  replayUntil(replayProd+"backups/#227b/", "merging"),
	"backup.list.merged":   replayUntil(replayProd+"backups/#227b/", "merged"),

	"node.get.after-swallowed-restart": func(w *replayWorld) {
		w.pass(time.Minute)
		w.nameLast(replayProd+"tasks/", "#3224")
	},
	"task.get.restart-of-online-node":      (*replayWorld).settle,
	"node.get.offline.before-health-sweep": replayUntil(replayFirst, "offline"),
	"node.get.offline":                     replayPass(replaySweep),
	"node.restart":                         func(w *replayWorld) { w.post(replayNodes+"#e6bf/resume", "") },
	"node.get.in-restart":                  func(w *replayWorld) { w.until(replayFirst, `"online_device_count":2`) },
	"node.get.restarted":                   replayUntil(replayFirst, "online"),
	"cluster.get.after-restart":            replayUntil(replayProd, "active"),
	"node.promote":                         replayPass(replaySweep),
	"cluster.get.after-promote":            replayPass(5 * time.Second),
	"node.get.after-failed-restart":        replayPass(2 * time.Second),
	"node.get.after-move":                  replayUntil(replayFirst, "online"),
	"node.delete.has-volumes":              (*replayWorld).settle,

	"migration.batch.get.members-expired": replayPass(5 * time.Minute),
	"migration.batch.continue":            func(w *replayWorld) { w.prepareMigration("#ac9c", "#27be", "#89b4") },
	"migration.batch.get.after-cancel":    (*replayWorld).settle,
	"migration.batch.get.finished":        func(w *replayWorld) { w.migrate("#ddba", "#27be", "#0a3f") },

	"node.delete":               func(w *replayWorld) { w.createVolume("#896c", "on2", "#e6bf") },
	"cluster.get.in-shrink":     replayUntil(replayNodes+"#fa29/", "offline"),
	"node.get.removed":          replayUntil(replayNodes+"#fa29/", "removed"),
	"cluster.get.after-removal": replayPass(3 * time.Second),

	"ftt2.volume.create": func(w *replayWorld) {
		w.addNodes(replayFTT2, 16, "#62cb", "#ed02", "#76f9", "#7349", "#38bf")
		w.activate(replayFTT2)
		w.create("#00d8", replayFTT2+"storage-pools/", `{"name": "pool1"}`)
	},
	"ftt2.cluster.get.one-offline": (*replayWorld).settle,
	"ftt2.cluster.get.two-offline": (*replayWorld).settle,
	"ftt2.node.restart.peer-restarting": func(w *replayWorld) {
		w.post(replayFTT2Node+"#62cb/restart", "{}")
		w.untilStatus(replayFTT2Node+"#62cb/", "in_restart")
	},
	"ftt2.node.get.restart-dropped": replayPass(time.Minute),
	"ftt2.node.shutdown.peer-restarting": func(w *replayWorld) {
		w.untilStatus(replayFTT2Node+"#ed02/", "online") // The dropped call's task starts it.
		w.settle()
		w.post(replayFTT2Node+"#62cb/restart", `{"force": true}`)
		w.untilStatus(replayFTT2Node+"#62cb/", "in_restart")
	},
	"cluster.shutdown":                  (*replayWorld).settle,
	"cluster.get.after-shutdown":        (*replayWorld).settle,
	"cluster.get.nodes-back":            replayUntil(replayFTT2Node+"#38bf/", "online"),
	"node.list.second-stop-after-start": replayUntil(replayFTT2Node+"#62cb/", "offline"),
	"cluster.get.after-start":           replayUntil(replayFTT2, "active"),

	"no-parity.cluster.get.all-online": func(w *replayWorld) {
		w.addNodes(replayClusters+"#c076/", 21, "#75e4", "#aaaa")
		w.activate(replayClusters + "#c076/")
	},
	"non-ha.cluster.get": func(w *replayWorld) {
		w.create("#fa10", replayClusters, `{"name": "single", "ha_type": "single", "distr_npcs": 0, "max_subsys": 0, "spdk_vcpu_count": 0}`)
		w.addNodes(replayClusters+"#fa10/", 31, "#bbbb")
		w.activate(replayClusters + "#fa10/")
		w.create("#750c", replayClusters+"#fa10/storage-pools/", `{"name": "pool1"}`)
	},
}
