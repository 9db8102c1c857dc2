package contract_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/test/prereq"
)

const (
	anyID  = "00000000-0000-4000-8000-000000000000"
	anyNQN = "nqn.2023-02.io.simplyblock:" + anyID
)

// clientCalls uses every method of the client with every option set, and returns what it decoded.
func clientCalls(ctx context.Context, c *simplyblock.Client) map[string]func() (any, error) {
	owner, yes, one := simplyblock.Owner{Namespace: "ns", Name: "name"}, new(true), new(int32(1))
	qos := storage.QoS{IOPS: 1, ReadWriteMB: 1, ReadMB: 1, WriteMB: 1}
	cluster := simplyblock.NewCluster{
		Owner: owner, Data: 1, Parity: 1, MaxSubsystems: 10, SPDKCores: 6, HugePages: 1, Warning: storage.Threshold{Used: 1, Provisioned: 1},
		Critical: storage.Threshold{Used: 2, Provisioned: 200}, NodeAffinity: true, FailureDomains: true, Fabric: "tcp", ClientDataNIC: "eth1",
		NVMfBasePort: 1, RPCBasePort: 2, SNodeAPIPort: 3, VaultURL: "https://vault.example.com",
		Backup: &simplyblock.BackupStore{
			Endpoint: "https://s3.example.com", AccessKeyID: "id", SecretAccessKey: "key",
			SnapshotBackups: yes, WithCompression: yes, LocalTesting: yes, SecondaryTarget: one,
		},
	}
	host := simplyblock.NewHost{
		Owner: owner, Address: "w:5000", ManagementNIC: "eth0", DataNICs: []string{"eth1"}, SPDKImage: "a:1", SPDKProxyImage: "b:1",
		SPDKMemory: "4G", JournalPercent: one, JournalCopies: one, Format4K: true, Domain: one, Expand: true,
	}
	pool := simplyblock.NewPool{Owner: owner, DHCHAP: true, Limits: storage.PoolLimits{MaxSize: 1, VolumeMaxSize: 1, QoS: qos}}
	restart := simplyblock.Restart{Force: true, ReattachVolume: true, Address: "w:5000", NewDevices: []string{"0000:01:00.0"}}
	return map[string]func() (any, error){
		"Ready":           func() (any, error) { return nil, c.Ready(ctx) },
		"Clusters":        func() (any, error) { return c.Clusters(ctx) },
		"Cluster":         func() (any, error) { return c.Cluster(ctx, anyID) },
		"CreateCluster":   func() (any, error) { return c.CreateCluster(ctx, cluster) },
		"ActivateCluster": func() (any, error) { return nil, c.ActivateCluster(ctx, anyID) },
		"ExpandCluster":   func() (any, error) { return nil, c.ExpandCluster(ctx, anyID) },
		"DeleteCluster":   func() (any, error) { return nil, c.DeleteCluster(ctx, anyID) },
		"Nodes":           func() (any, error) { return c.Nodes(ctx, anyID) },
		"Node":            func() (any, error) { return c.Node(ctx, anyID, anyID) },
		"Devices":         func() (any, error) { return c.Devices(ctx, anyID, anyID) },
		"Addresses":       func() (any, error) { return c.Addresses(ctx, anyID, anyID) },
		"AddHost":         func() (any, error) { return c.AddHost(ctx, anyID, host) },
		"Task":            func() (any, error) { return c.Task(ctx, anyID, anyID) },
		"Tasks":           func() (any, error) { return c.Tasks(ctx, anyID) },
		"RealignCluster":  func() (any, error) { return nil, c.RealignCluster(ctx, anyID) },
		"SuspendNode":     func() (any, error) { return nil, c.SuspendNode(ctx, anyID, anyID, true) },
		"ResumeNode":      func() (any, error) { return nil, c.ResumeNode(ctx, anyID, anyID) },
		"ShutdownNode":    func() (any, error) { return nil, c.ShutdownNode(ctx, anyID, anyID, true) },
		"StartNode":       func() (any, error) { return nil, c.StartNode(ctx, anyID, anyID, restart) },
		"PromoteNode":     func() (any, error) { return nil, c.PromoteNode(ctx, anyID, anyID) },
		"RemoveDevice":    func() (any, error) { return nil, c.RemoveDevice(ctx, anyID, anyID, anyID) },
		"RemoveNode":      func() (any, error) { return nil, c.RemoveNode(ctx, anyID, anyID) },
		"Pools":           func() (any, error) { return c.Pools(ctx, anyID) },
		"CreatePool":      func() (any, error) { return c.CreatePool(ctx, anyID, pool) },
		"SetVolumeQoS":    func() (any, error) { return nil, c.SetVolumeQoS(ctx, anyID, anyID, anyID, qos) },
		"UpdatePool":      func() (any, error) { return nil, c.UpdatePool(ctx, anyID, storage.Pool{ID: anyID}, 1, qos) },
		"DeletePool":      func() (any, error) { return nil, c.DeletePool(ctx, anyID, anyID) },
		"AllowHost":       func() (any, error) { return nil, c.AllowHost(ctx, anyID, anyID, anyNQN) },
		"DisallowHost":    func() (any, error) { return nil, c.DisallowHost(ctx, anyID, anyID, anyNQN) },
		"Volumes":         func() (any, error) { return c.Volumes(ctx, anyID, anyID) },
		"Paths": func() (any, error) {
			return c.Paths(ctx, anyID, storage.Volume{ID: anyID, PoolID: anyID, AllowedHosts: []string{anyNQN}})
		},
		"VolumeIO":          func() (any, error) { return c.VolumeIO(ctx, anyID, storage.Volume{ID: anyID, PoolID: anyID}) },
		"DeleteVolume":      func() (any, error) { return nil, c.DeleteVolume(ctx, anyID, anyID, anyID) },
		"Snapshots":         func() (any, error) { return c.Snapshots(ctx, anyID, anyID) },
		"PrepareMigration":  func() (any, error) { return c.PrepareMigration(ctx, anyID, anyNQN, anyID, anyNQN) },
		"Migrations":        func() (any, error) { return c.Migrations(ctx, anyID, anyNQN) },
		"Migration":         func() (any, error) { return c.Migration(ctx, anyID, anyNQN, anyID) },
		"ContinueMigration": func() (any, error) { return nil, c.ContinueMigration(ctx, anyID, anyNQN, anyID) },
		"CreatePlainPool":   func() (any, error) { return nil, c.CreatePlainPool(ctx, anyID, "name") },
		"CreateVolume":      func() (any, error) { return nil, c.CreateVolume(ctx, anyID, anyID, anyID, "name", "rdma", 1<<30) },
		"Volume":            func() (any, error) { return c.Volume(ctx, anyID, anyID, anyID) },
		"GrowVolume":        func() (any, error) { return nil, c.GrowVolume(ctx, anyID, anyID, anyID, 1<<30) },
		"SnapshotsOf":       func() (any, error) { return c.SnapshotsOf(ctx, anyID, anyID, anyID) },
		"CreateSnapshot":    func() (any, error) { return c.CreateSnapshot(ctx, anyID, anyID, anyID, "name") },
		"DeleteSnapshot":    func() (any, error) { return nil, c.DeleteSnapshot(ctx, anyID, anyID, anyID) },
		"CreateBackup":      func() (any, error) { return c.CreateBackup(ctx, anyID, anyID) },
		"Backup":            func() (any, error) { return c.Backup(ctx, anyID, anyID) },
		"Backups":           func() (any, error) { return c.Backups(ctx, anyID) },
		"BackupsOf":         func() (any, error) { return c.BackupsOf(ctx, anyID, anyID, anyID) },
		"DeleteBackupsOf":   func() (any, error) { return nil, c.DeleteBackupsOf(ctx, anyID, anyID, anyID) },
		"RestoreBackup": func() (any, error) {
			return c.RestoreBackup(ctx, anyID, simplyblock.Restore{BackupID: anyID, VolumeName: "name", PoolID: anyID, NodeID: anyID})
		},
		"BackupPolicies":    func() (any, error) { return c.BackupPolicies(ctx, anyID) },
		"CreateMergePolicy": func() (any, error) { return c.CreateMergePolicy(ctx, anyID, "name", 2) },
		"ImportBackups": func() (any, error) {
			return nil, c.ImportBackups(ctx, anyID, []storage.Backup{{ID: anyID, AllowedHosts: []string{anyNQN}}})
		},
		"SwitchBackupSource": func() (any, error) { return nil, c.SwitchBackupSource(ctx, anyID, anyID) },
		"UsesOwnBucket":      func() (any, error) { return c.UsesOwnBucket(ctx, anyID) },
		"AttachBackupPolicy": func() (any, error) { return nil, c.AttachBackupPolicy(ctx, anyID, anyID, anyID) },
		"DeleteBackupPolicy": func() (any, error) { return nil, c.DeleteBackupPolicy(ctx, anyID, anyID) },
		"CancelMigration":    func() (any, error) { return nil, c.CancelMigration(ctx, anyID, anyNQN, anyID) },
	}
}

// clientAgainst returns the calls of a client whose requests go to whatever handler is set at the time.
func clientAgainst(t *testing.T) (calls map[string]func() (any, error), setHandler func(http.HandlerFunc)) {
	t.Helper()
	handlers := make(chan http.HandlerFunc, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (<-handlers)(w, r) }))
	t.Cleanup(server.Close)
	client, err := simplyblock.New(simplyblock.Config{BaseURL: server.URL, Token: "token"})
	require.NoError(t, err)
	return clientCalls(t.Context(), client), func(handler http.HandlerFunc) { handlers <- handler }
}

func TestEveryClientMethodIsUnderContract(t *testing.T) {
	calls := clientCalls(t.Context(), nil)
	sendsNoRequest := []string{"Endpoint", "TryCommandLine", "EndCommands", "RestoreJournal"}
	for method := range reflect.TypeFor[*simplyblock.Client]().Methods() {
		if !slices.Contains(sendsNoRequest, method.Name) {
			assert.Contains(t, calls, method.Name)
		}
	}
}

func TestClientRequestsAreValidByOpenAPI(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromFile(prereq.Shared(t, "simplyblock/openapi.json"))
	require.NoError(t, err)
	// The backend ignores a misspelt field; this test must not.
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties = openapi3.AdditionalProperties{Has: new(false)}
		}
	}
	router, err := gorillamux.NewRouter(document)
	require.NoError(t, err)

	calls, setHandler := clientAgainst(t)
	for name, call := range calls {
		checked := make(chan struct{})
		setHandler(func(_ http.ResponseWriter, r *http.Request) {
			defer close(checked)
			route, parameters, err := router.FindRoute(r)
			if !assert.NoError(t, err, "%s: %s %s", name, r.Method, r.URL) {
				return
			}
			for key := range r.URL.Query() {
				assert.NotNil(t, route.Operation.Parameters.GetByInAndName("query", key), "%s: parameter %s", name, key)
			}
			assert.True(t, r.ContentLength == 0 || route.Operation.RequestBody != nil, "%s: the route takes no body", name)
			assert.NoError(t, openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
				Request: r, PathParams: parameters, Route: route,
				Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
			}), name)
		})
		_, _ = call() // The empty reply does not matter here.
		<-checked
	}
}

var variableSegment = regexp.MustCompile(`/(nqn[^/]*|[0-9a-f-]{36})|\?.*`)

func routeOf(method, path string) string {
	return method + " " + variableSegment.ReplaceAllStringFunc(path, func(s string) string {
		return strings.Repeat("/*", strings.Count(s, "/"))
	})
}

// decodeRecording plays each recorded reply to the client method that uses its route.
func decodeRecording(t *testing.T) map[string]any {
	t.Helper()
	content, err := os.ReadFile(prereq.Shared(t, "simplyblock/recorded.json"))
	require.NoError(t, err)
	var exchanges []replayExchange
	require.NoError(t, json.Unmarshal(content, &exchanges))

	calls, setHandler := clientAgainst(t)
	byRoute := map[string]func() (any, error){}
	for _, call := range calls {
		route := make(chan string, 1)
		setHandler(func(_ http.ResponseWriter, r *http.Request) { route <- routeOf(r.Method, r.URL.Path) })
		_, _ = call()
		byRoute[<-route] = call
	}
	decoded := map[string]any{}
	for _, exchange := range exchanges {
		call := byRoute[routeOf(exchange.Request.Method, exchange.Request.Path)]
		if call == nil || strings.Contains(exchange.Request.Path, "response-format") {
			continue
		}
		setHandler(func(w http.ResponseWriter, _ *http.Request) {
			for name, value := range exchange.Headers {
				w.Header().Set(name, value)
			}
			w.WriteHeader(exchange.Status)
			_, _ = w.Write(exchange.Body)
		})
		value, err := call()
		if exchange.Status < http.StatusMultipleChoices {
			require.NoError(t, err, exchange.Name)
			decoded[exchange.Name] = value
			continue
		}
		var refusal *simplyblock.Error
		require.ErrorAs(t, err, &refusal, exchange.Name)
		assert.Equal(t, exchange.Status, refusal.Status, exchange.Name)
		assert.Equal(t, strings.Contains(string(exchange.Body), "detail"), refusal.Detail != "", exchange.Name)
		decoded[exchange.Name] = refusal
	}
	return decoded
}

func TestClientDecodesTheRecording(t *testing.T) {
	decoded := decodeRecording(t)
	t.Logf("%d recorded replies are for routes that the client uses", len(decoded))
	assert.Greater(t, len(decoded), 100)

	cluster := decoded["cluster.get.rebalancing"].(storage.Cluster)
	assert.True(t, cluster.Rebalancing && cluster.HA && cluster.Secret != "")
	assert.Equal(t, []int{1, 1, 90}, []int{cluster.Data, cluster.Parity, cluster.Critical.Used})

	nodes := decoded["node.list"].([]storage.Node)
	assert.True(t, nodes[0].Serving() && nodes[0].Healthy)
	assert.Equal(t, nodes[1].ID, nodes[0].SecondaryID)
	assert.Equal(t, 26*time.Hour, nodes[0].Uptime.Truncate(time.Hour))
	assert.Equal(t, []int{storage.NoDomain, 20, 8081}, []int{nodes[0].Domain, nodes[0].MaxSubsystems, nodes[0].RPCPort})
	assert.Positive(t, nodes[0].Capacity.Total)
	assert.True(t, decoded["device.list.removed-node"].([]storage.Device)[0].Lost())
	assert.True(t, decoded["task.get.node-add.gave-up"].(storage.Task).Done)

	volume := decoded["volume.list"].([]storage.Volume)[0]
	assert.True(t, volume.Ready && volume.HA && !volume.Shared)
	assert.Equal(t, []string{nodes[0].ID, "default/data", "pool1"}, []string{volume.NodeID, volume.String(), volume.PoolName})
	assert.Equal(t, volume.ID, decoded["snapshot.list"].([]storage.Snapshot)[0].VolumeID)
	assert.NotZero(t, decoded["snapshot.list"].([]storage.Snapshot)[0].CreatedAt)
	assert.Equal(t, storage.IO{At: time.Unix(1798176357, 0), OPS: 1500, Bytes: 5096000}, decoded["volume.iostats"].([]storage.IO)[1])
	assert.Empty(t, decoded["volume.iostats.no-samples"])

	for name, want := range map[string]storage.MigrationState{
		"migration.create": storage.MigrationPrepared, "migration.batch.create": storage.MigrationPrepared,
		"migration.get.running": storage.MigrationCopying, "migration.get.cancelled": storage.MigrationCancelled,
		"migration.batch.get.after-cancel": storage.MigrationFailed, "migration.get.done": storage.MigrationDone,
	} {
		assert.Equal(t, want, decoded[name].(storage.Migration).State, name)
	}
	backup := decoded["backup.get.completed"].(storage.Backup)
	assert.Equal(t, decoded["backup.create"], backup.ID)
	assert.Equal(t, decoded["backup.list.includes-ancestor"].([]storage.Backup)[1].ID, backup.PreviousID)
	assert.Equal(t, []int64{2, 1 << 30, 1798176361, 1798176362},
		[]int64{backup.Number, backup.Size, backup.CreatedAt.Unix(), backup.CompletedAt.Unix()})
	assert.Equal(t, decoded["snapshot.create"], decoded["snapshot.list"].([]storage.Snapshot)[0].ID)
	assert.Equal(t, decoded["policy.create"], decoded["policy.list"].([]storage.BackupPolicy)[0].ID)
	assert.Equal(t, decoded["backup.restore"], decoded["volume.get.restoring"].(storage.Volume).ID)
	assert.Equal(t, "pol", decoded["volume.get.with-policy"].(storage.Volume).BackupPolicy)
	for _, name := range []string{"snapshot.create.duplicate", "backup.create.repeat", "backup.restore.repeat", "policy.create.duplicate"} {
		assert.True(t, simplyblock.IsRepeat(decoded[name].(*simplyblock.Error)), name)
	}
	assert.False(t, simplyblock.IsRepeat(decoded["backup.restore.incomplete"].(*simplyblock.Error)))

	path := decoded["migration.create"].(storage.Migration).Paths[0]
	assert.Equal(t, storage.Path{
		NQN: path.NQN, Transport: "tcp", IP: "127.0.0.13", Port: 4426, IOQueues: 3,
		ReconnectDelay: 2, FastIOFailTimeout: 8, KeepAliveTimeout: 4, LossTimeout: 3600,
	}, path)
}
