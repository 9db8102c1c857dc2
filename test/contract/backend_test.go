package contract_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

// replayUnserved lists, by the pattern of their names, the exchanges that the sandbox has no route
// or no state for.
var replayUnserved = map[string]string{
	`^(cluster|node|pool)\.(capacity|iostats)|^volume\.capacity|^metrics\.`: "of the statistics, only the I/O rates of volumes are simulated",
	`^cluster\.logs$`:    "the event log is not simulated",
	`^cluster\.update\.`: "images are not simulated",
	`^device\.restart\.`: "device actions are not simulated",
}

// replayExceptions lists the replayed exchanges whose bodies differ, in one key's value or, where no
// key is given, in more. Their status codes and headers must still match.
var replayExceptions = map[string]struct{ key, reason string }{
	"cluster.get.not-a-uuid":            {"error", "the UUID parser words its complaint differently"},
	"volume.create.bad-size":            {"", "the real server reports the issue once for each of its two request schemas"},
	"task.list.after-restart":           {"status", "the recording's rebalance had not been stepped yet"},
	"ftt2.node.get.restart-dropped":     {"lvols_max", replayPreloaded},
	"node.list.second-stop-after-start": {"lvols_max", replayPreloaded},
	"cluster.get.nodes-back":            {"is_re_balancing", "the recording's monitor had not been stepped since the restarts"},
}

const replayPreloaded = "the recorded nodes were preloaded with a limit that their cluster does not have"

// replayValues are the keys whose values must match, and not only their types.
var replayValues = []string{
	"status", "phase", "detail", "error", "error_message", "type", "name", "is_re_balancing", "migrating", "health_check",
	"function_name", "canceled", "max_retry", "retry", "max_retries", "snaps_total", "snaps_migrated", "member_count",
	"max_size", "volume_max_size", "max_rw_iops", "size", "ndcs", "npcs", "ns_id", "ns-id", "max_namespace_per_subsys",
	"device_count", "online_device_count", "lvols", "lvols_max", "failure_domain", "mgmt_ip", "ip", "max_fault_tolerance",
	"storage_node_id", "secondary_node_id", "source_node_id", "target_node_id", "nodes", "nqn", "cloned_from", "lvol",
	"s3_id", "snapshot_id", "node_id", "prev_backup_id", "source_cluster_id", "lvol_id", "attachment_id",
	"policy", "max_versions", "max_age", "backup_schedule",
}

type replayExchange struct {
	Name    string
	Request struct {
		Method, Path, Auth string
		Body               json.RawMessage
	}
	Status  int
	Headers map[string]string
	Body    json.RawMessage
}

// TestBackendReplaysTheRecording runs on a virtual clock, which stands still between exchanges
// unless a set-up step moves it. So every passing state is met exactly where it was recorded.
func TestBackendReplaysTheRecording(t *testing.T) {
	content, err := os.ReadFile(prereq.Shared(t, "simplyblock/recorded.json"))
	require.NoError(t, err)
	var exchanges []replayExchange
	require.NoError(t, json.Unmarshal(content, &exchanges))

	synctest.Test(t, func(t *testing.T) {
		world := replayStart(t)
		unused := slices.Concat(slices.Collect(maps.Keys(replayUnserved)),
			slices.Collect(maps.Keys(replayExceptions)), slices.Collect(maps.Keys(replaySetUp)))
		use := func(entry string) {
			unused = slices.DeleteFunc(unused, func(other string) bool { return other == entry })
		}
		replayed := 0
		for _, exchange := range exchanges {
			if pattern := replayWhyUnserved(exchange.Name); pattern != "" {
				use(pattern)
				continue
			}
			use(exchange.Name)
			world.step = exchange.Name
			if setUp := replaySetUp[exchange.Name]; setUp != nil {
				setUp(world)
			}
			world.check(exchange)
			replayed++
		}
		assert.Empty(t, unused, "entries that name no exchange")
		t.Logf("replayed %d of %d exchanges, with %d exceptions", replayed, len(exchanges), len(replayExceptions))
	})
}

func replayWhyUnserved(name string) string {
	for pattern := range replayUnserved {
		if regexp.MustCompile(pattern).MatchString(name) {
			return pattern
		}
	}
	return ""
}

func (w *replayWorld) check(want replayExchange) {
	t, request := w.t, want.Request
	body := strings.TrimPrefix(string(request.Body), "null")
	got := w.send(request.Method, w.translate(request.Path), w.translate(body), w.token(request.Auth))
	require.Equal(t, want.Status, got.Code, "%s: %s", want.Name, got.Body)

	if location := want.Headers["location"]; replayUUID.MatchString(path.Base(location)) {
		w.ids[path.Base(location)[:replayPrefix]] = path.Base(got.Header().Get("Location"))
	}
	w.learnIDs(want, got)
	for header, value := range want.Headers {
		assert.Equal(t, w.translate(value), got.Header().Get(header), "%s: header %s", want.Name, header)
	}
	wantShape, gotShape := replayShapeOf(w.translate(string(want.Body))), replayShapeOf(got.Body.String())
	if exception, listed := replayExceptions[want.Name]; listed {
		assert.NotEqual(t, wantShape, gotShape, "%s no longer needs its exception: %s", want.Name, exception.reason)
		if exception.key == "" {
			return
		}
		line := regexp.MustCompile(`(?m)^` + exception.key + `: .*$`)
		wantShape, gotShape = line.ReplaceAllString(wantShape, exception.key), line.ReplaceAllString(gotShape, exception.key)
	}
	assert.Equal(t, wantShape, gotShape, want.Name)
}

// learnIDs takes the ids that the backup routes give elsewhere than in a Location.
func (w *replayWorld) learnIDs(want replayExchange, got *httptest.ResponseRecorder) {
	recorded, ours := want.Headers["x-policy-id"], got.Header().Get("X-Policy-Id")
	if want.Name == "backup.restore" || want.Name == "policy.attach" {
		recorded, ours = replayUUID.FindString(string(want.Body)), replayUUID.FindString(got.Body.String())
	}
	if recorded != "" {
		w.ids[recorded[:replayPrefix]] = ours
	}
}

// replayShapeOf describes a body, one key to a line. A list of objects counts as a set of shapes:
// the recording's nodes were preloaded, where ours leave a task each.
func replayShapeOf(body string) string {
	var value any
	if body != "" && json.Unmarshal([]byte(body), &value) != nil {
		value = body
	}
	return replayShape(value, true)
}

// replayClaim matches the random token in the refusal to stop a node that is restarting.
var replayClaim = regexp.MustCompile(`\(webappapi:\S+\)`)

func replayShape(value any, exact bool) string {
	var parts []string
	switch typed := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			parts = append(parts, key+": "+replayShape(typed[key], slices.Contains(replayValues, key)))
		}
		return "{\n" + strings.Join(parts, "\n") + "\n}"
	case []any:
		for _, item := range typed {
			parts = append(parts, replayShape(item, exact))
		}
		if len(parts) > 0 && strings.HasPrefix(parts[0], "{") {
			parts = slices.Compact(slices.Sorted(slices.Values(parts)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if exact {
		return replayClaim.ReplaceAllString(fmt.Sprintf("%#v", value), "(claim)")
	}
	return fmt.Sprintf("%T", value)
}
