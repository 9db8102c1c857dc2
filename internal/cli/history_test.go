package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
)

func TestSinceIsReadAsPeopleTypeIt(t *testing.T) {
	now := time.Date(2030, time.January, 31, 9, 0, 0, 0, time.FixedZone("", 3600))
	for text, ago := range map[string]time.Duration{
		"90m": 90 * time.Minute, "2d": 48 * time.Hour, "1.5d": 36 * time.Hour, "1w1d2h": 194 * time.Hour,
		"08:00": time.Hour, "22:00": 11 * time.Hour, "2030-01-31": 9 * time.Hour, "2030-01-31 07:00:00": 2 * time.Hour,
		"2030-01-31T07:00": 2 * time.Hour, "2030-01-31T07:00:00Z": time.Hour,
	} {
		since, err := parseSince(text, now)
		require.NoError(t, err, text)
		assert.Equal(t, ago, now.Sub(since), text)
	}
	for _, text := range []string{"2", "d", "-2h", "-2d", "2d-1h", "soon", "25:00", "99999999999d", "2d\n"} {
		_, err := parseSince(text, now)
		assert.ErrorContains(t, err, "--since is", text)
	}
}

func TestHistoryShowsUsersTextAsText(t *testing.T) {
	const text = "a\x1b[2J\nb"
	entry := v1alpha1.HistoryEntry{
		Kind: text, Name: text, What: text, Requester: text, Outcome: text, Message: text,
		Waits: []v1alpha1.HistoryWait{{Step: text, Reason: text}},
	}
	for _, full := range []bool{false, true} {
		var out strings.Builder
		showHistory(screen.New(&out), []v1alpha1.HistoryEntry{entry}, full)
		assert.Contains(t, out.String(), "a[2J b")
		assert.NotContains(t, out.String(), "\x1b")
		assert.NotContains(t, out.String(), "\nb")
	}
}

func TestHistoryIsNewestFirstAndKeepsToTheClusterInView(t *testing.T) {
	entry := func(name, cluster string, second int64) v1alpha1.HistoryEntry {
		return v1alpha1.HistoryEntry{Name: name, Cluster: cluster, StartedAt: metav1.Unix(second, 0)}
	}
	part := func(namespace, name string, entries ...v1alpha1.HistoryEntry) *v1alpha1.StorageHistory {
		return &v1alpha1.StorageHistory{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Status: v1alpha1.StorageHistoryStatus{Entries: entries},
		}
	}
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	s := &session{Client: &kube.Client{WithWatch: fake.NewClientBuilder().WithScheme(scheme).WithObjects(
		part("storage", "maintenance", entry("first", "a", 1), entry("last", "b", 3)),
		part("storage", "moves", entry("middle", "a", 2)),
		part("elsewhere", "maintenance", entry("foreign", "a", 4)),
	).Build()}}
	names := func() (names []string) {
		record, err := s.readHistory(t.Context(), []v1alpha1.StorageCluster{{ObjectMeta: metav1.ObjectMeta{Namespace: "storage", Name: "a"}}})
		require.NoError(t, err)
		for _, e := range record.entries {
			names = append(names, e.Name)
		}
		return names
	}
	assert.Equal(t, []string{"last", "middle", "first"}, names())
	s.Cluster = "a"
	assert.Equal(t, []string{"middle", "first"}, names())
}
