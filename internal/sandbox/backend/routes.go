package backend

import (
	"net/http"
	"strings"
)

const (
	metaPath     = "/api/v2/_meta/"
	clustersPath = "/api/v2/clusters/"

	clusterRoute    = clustersPath + "{cluster_id}/"
	nodeRoute       = clusterRoute + "storage-nodes/{storage_node_id}/"
	deviceRoute     = nodeRoute + "devices/{device_id}/"
	poolRoute       = clusterRoute + "storage-pools/{pool_id}/"
	volumeRoute     = poolRoute + "volumes/{volume_id}/"
	snapshotRoute   = poolRoute + "snapshots/{snapshot_id}/"
	migrationsRoute = clusterRoute + "subsystems/{nqn}/migrations/"
	migrationRoute  = migrationsRoute + "{migration_id}/"
	backupsRoute    = clusterRoute + "backups/"
	policiesRoute   = backupsRoute + "backup-policies/"
)

type route struct {
	method   string
	template string
	segments []string
	handle   func(*Backend, *call) *response
}

func on(method, template string, handle func(*Backend, *call) *response) *route {
	return &route{method, template, strings.Split(template, "/"), handle}
}

var routes = []*route{
	on(http.MethodGet, metaPath+"health", (*Backend).getMeta),
	on(http.MethodGet, metaPath+"ready", (*Backend).getMeta),

	on(http.MethodGet, clustersPath, (*Backend).listClusters),
	on(http.MethodPost, clustersPath, (*Backend).createCluster),
	on(http.MethodGet, clusterRoute, (*Backend).getCluster),
	on(http.MethodPut, clusterRoute, (*Backend).renameCluster),
	on(http.MethodDelete, clusterRoute, (*Backend).deleteCluster),
	on(http.MethodPost, clusterRoute+"activate", (*Backend).activateCluster),
	on(http.MethodPost, clusterRoute+"expand", (*Backend).expandCluster),
	on(http.MethodPost, clusterRoute+"rebalance", (*Backend).rebalanceCluster),
	on(http.MethodPost, clusterRoute+"shutdown", (*Backend).shutdownCluster),
	on(http.MethodPost, clusterRoute+"start", (*Backend).startCluster),
	on(http.MethodGet, clusterRoute+"tasks/", (*Backend).listTasks),
	on(http.MethodGet, clusterRoute+"tasks/{task_id}/", (*Backend).getTask),

	on(http.MethodGet, clusterRoute+"storage-nodes/", (*Backend).listNodes),
	on(http.MethodPost, clusterRoute+"storage-nodes/", (*Backend).addNode),
	on(http.MethodGet, nodeRoute, (*Backend).getNode),
	on(http.MethodDelete, nodeRoute, (*Backend).removeNode),
	on(http.MethodGet, nodeRoute+"nics", (*Backend).listNICs),
	on(http.MethodPost, nodeRoute+"suspend", (*Backend).suspendNode),
	on(http.MethodPost, nodeRoute+"resume", (*Backend).resumeNode),
	on(http.MethodPost, nodeRoute+"shutdown", (*Backend).shutdownNode),
	on(http.MethodPost, nodeRoute+"restart", (*Backend).restartNode),
	on(http.MethodPost, nodeRoute+"start", (*Backend).restartNode),
	on(http.MethodPost, nodeRoute+"promote", (*Backend).promoteNode),
	on(http.MethodGet, nodeRoute+"devices/", (*Backend).listDevices),
	on(http.MethodGet, deviceRoute, (*Backend).getDevice),
	on(http.MethodPost, deviceRoute+"remove", (*Backend).removeDevice),

	on(http.MethodGet, clusterRoute+"storage-pools/", (*Backend).listPools),
	on(http.MethodPost, clusterRoute+"storage-pools/", (*Backend).createPool),
	on(http.MethodGet, poolRoute, (*Backend).getPool),
	on(http.MethodPut, poolRoute, (*Backend).updatePool),
	on(http.MethodDelete, poolRoute, (*Backend).deletePool),
	on(http.MethodPost, poolRoute+"host", (*Backend).changePoolHost),
	on(http.MethodDelete, poolRoute+"host", (*Backend).changePoolHost),

	on(http.MethodGet, poolRoute+"volumes/", (*Backend).listVolumes),
	on(http.MethodPost, poolRoute+"volumes/", (*Backend).createVolume),
	on(http.MethodGet, volumeRoute, (*Backend).getVolume),
	on(http.MethodPut, volumeRoute, (*Backend).updateVolume),
	on(http.MethodDelete, volumeRoute, (*Backend).deleteVolume),
	on(http.MethodGet, volumeRoute+"connect", (*Backend).connectVolume),
	on(http.MethodGet, volumeRoute+"iostats", (*Backend).volumeIOStats),
	on(http.MethodPost, volumeRoute+"clone", (*Backend).cloneVolume),
	on(http.MethodGet, volumeRoute+"snapshots", (*Backend).listSnapshots),
	on(http.MethodPost, volumeRoute+"snapshots", (*Backend).createSnapshot),
	on(http.MethodGet, poolRoute+"snapshots/", (*Backend).listSnapshots),
	on(http.MethodGet, snapshotRoute, (*Backend).getSnapshot),
	on(http.MethodDelete, snapshotRoute, (*Backend).deleteSnapshot),

	on(http.MethodGet, migrationsRoute, (*Backend).listMigrations),
	on(http.MethodPost, migrationsRoute, (*Backend).createMigration),
	on(http.MethodGet, migrationRoute, (*Backend).getMigration),
	on(http.MethodDelete, migrationRoute, (*Backend).cancelMigration),
	on(http.MethodPost, migrationRoute+"continue", (*Backend).continueMigration),

	on(http.MethodGet, policiesRoute, (*Backend).listPolicies),
	on(http.MethodPost, policiesRoute, (*Backend).createPolicy),
	on(http.MethodDelete, policiesRoute+"{policy_id}", (*Backend).deletePolicy),
	on(http.MethodPost, policiesRoute+"{policy_id}/attach", (*Backend).attachPolicy),
	on(http.MethodPost, policiesRoute+"{policy_id}/detach", (*Backend).detachPolicy),

	on(http.MethodGet, backupsRoute, (*Backend).listBackups),
	on(http.MethodPost, backupsRoute, (*Backend).createBackup),
	on(http.MethodPost, backupsRoute+"restore", (*Backend).restoreBackup),
	on(http.MethodGet, backupsRoute+"export", (*Backend).exportBackups),
	on(http.MethodPost, backupsRoute+"import", (*Backend).importBackups),
	on(http.MethodPost, backupsRoute+"source-switch", (*Backend).switchSource),
	on(http.MethodGet, backupsRoute+"sources", (*Backend).listSources),
	on(http.MethodGet, backupsRoute+"{backup_id}/", (*Backend).getBackup),
	on(http.MethodDelete, backupsRoute+"{volume_id}", (*Backend).deleteBackups),
	on(http.MethodGet, volumeRoute+"backups", (*Backend).listBackups),
	on(http.MethodDelete, volumeRoute+"backups", (*Backend).deleteBackups),
}

func (r *route) name() string { return r.method + " " + r.template }

// fits returns the path's parameters if the path has the route's form.
func (r *route) fits(segments []string) (params []pathParam, ok bool) {
	if len(segments) != len(r.segments) {
		return nil, false
	}
	for i, want := range r.segments {
		if strings.HasPrefix(want, "{") && segments[i] != "" {
			params = append(params, pathParam{strings.Trim(want, "{}"), segments[i]})
		} else if want != segments[i] {
			return nil, false
		}
	}
	return params, true
}

// match finds a request's route. Failing that, it names a method that the path does take.
func match(method, path string) (c *call, allowed string) {
	segments := strings.Split(path, "/")
	for _, r := range routes {
		params, ok := r.fits(segments)
		if ok && r.method == method {
			return &call{route: r, path: path, params: params}, ""
		}
		if ok && allowed == "" {
			allowed = r.method
		}
	}
	return nil, allowed
}

// misrouted answers a request that has no route.
func misrouted(r *http.Request, allowed string) *response {
	if allowed != "" {
		return refuse(http.StatusMethodNotAllowed, "Method Not Allowed").with("Allow", allowed)
	}
	other := *r.URL
	var hadSlash bool
	if other.Path, hadSlash = strings.CutSuffix(other.Path, "/"); !hadSlash {
		other.Path += "/"
	}
	if c, allowed := match(r.Method, other.Path); c != nil || allowed != "" {
		return empty(http.StatusTemporaryRedirect).with("Location", origin(r)+other.RequestURI())
	}
	return refuse(http.StatusNotFound, "Not Found")
}
