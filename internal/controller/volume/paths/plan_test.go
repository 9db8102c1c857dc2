package paths

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// mountOf is a pod, on a worker of the same name, that uses a volume. No session means not Ready.
func mountOf(pod, volume, session string) volumes.Mount {
	return volumes.Mount{
		Consumer: volumes.Consumer{UID: types.UID(pod), Worker: pod}, Volume: storage.Volume{ID: volume}, Session: session,
	}
}

func fingerprints(all ...volumes.Mount) (prints []string) {
	for _, mount := range all {
		prints = append(prints, mount.Fingerprint())
	}
	return prints
}

func TestOnlyConfirmedPathsCount(t *testing.T) {
	type of = []volumes.Mount
	both, primary := []string{"a", "b"}, []string{"a"}
	db, web, silentDB := mountOf("db", "data", "1"), mountOf("web", "data", "1"), mountOf("db", "data", "")
	// The nodes have been up for an hour.
	lately := metav1.NewMicroTime(storagetest.Now.Add(-time.Minute))
	longAgo := metav1.NewMicroTime(storagetest.Now.Add(-2 * time.Hour))
	confirmed := func(hosts []string, when metav1.MicroTime, checked ...volumes.Mount) v1alpha1.Route {
		return v1alpha1.Route{Hosts: hosts, Connected: hosts, Checked: fingerprints(checked...), ConfirmedAt: when}
	}
	for name, tc := range map[string]struct {
		last                v1alpha1.Route
		mounts, passed, due of
		counted, unreached  []string
	}{
		"volumes without a pod need no Job": {counted: both},
		"nothing is assumed on first sight": {mounts: of{db}, due: of{db}},
		"nor of a stored route that names no checks": {
			last: v1alpha1.Route{Hosts: both, ConfirmedAt: lately}, mounts: of{db}, due: of{db},
		},
		"a Job confirms it":             {mounts: of{db}, passed: of{db}, counted: both},
		"every worker's Job is awaited": {mounts: of{db, web}, passed: of{db}, due: of{web}},
		"a confirmed route needs no Job": {
			last: confirmed(both, lately, db), mounts: of{db}, counted: both,
		},
		"nor does a pod's leaving": {
			last: confirmed(both, lately, db, web), mounts: of{db}, counted: both,
		},
		"a new pod is checked, and it alone": {
			last: confirmed(both, lately, db), mounts: of{db, web}, due: of{web},
		},
		"after which the route counts again": {
			last: confirmed(both, lately, db), mounts: of{db, web}, passed: of{web}, counted: both,
		},
		"a volume that arrives on the node is checked": {
			last: confirmed(both, lately, db), mounts: of{db, mountOf("db", "log", "1")}, due: of{mountOf("db", "log", "1")},
		},
		"a worker that was away is checked again": {
			last: confirmed(both, lately, db), mounts: of{mountOf("db", "data", "2")}, due: of{mountOf("db", "data", "2")},
		},
		"a new host counts only after its Job": {
			last: confirmed(primary, lately, db), mounts: of{db}, due: of{db}, counted: primary,
		},
		"hosts that have restarted since do not count": {
			last: confirmed(both, longAgo, db), mounts: of{db}, due: of{db},
		},
		"a silent worker keeps what was confirmed": {
			last: confirmed(both, lately, db), mounts: of{silentDB}, counted: both,
		},
		"but gains no path": {
			last: confirmed(primary, lately, db, web), mounts: of{silentDB, web}, passed: of{web},
			due: of{silentDB}, counted: primary, unreached: []string{"db"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := storagetest.Cluster(1, 1, "a", "b", "c").State
			s := routeInputs{state: state, last: tc.last, serving: both, mounts: tc.mounts}
			route, due := s.next(fingerprints(tc.passed...))
			assert.Equal(t, tc.counted, route.Hosts)
			assert.Equal(t, tc.due, due)
			assert.Equal(t, tc.unreached, route.Unreached)

			if !s.rerouted() {
				assert.Equal(t, tc.last.Connected, route.Connected, "only a rerouting, which is read afresh, changes the hosts")
				assert.Equal(t, tc.last.ConfirmedAt, route.ConfirmedAt)
			}

			s.last = route
			again, _ := s.next(fingerprints(tc.passed...))
			assert.Equal(t, route, again, "a second pass must write nothing")
		})
	}
}

func TestAPassIsStoredEarlyOnlyIfTheBudgetGains(t *testing.T) {
	db, web, both := mountOf("db", "data", "1"), mountOf("web", "data", "1"), []string{"a", "b"}
	s := routeInputs{state: storagetest.Cluster(1, 1, "a", "b", "c").State, serving: both, mounts: []volumes.Mount{db, web}}
	s.last, _ = s.next(nil)
	route, _ := s.next(fingerprints(web))
	assert.Equal(t, s.last, s.whileJobsRun(route), "one of two new mounts has passed")

	s.last = v1alpha1.Route{Connected: both[:1], Checked: fingerprints(db), ConfirmedAt: metav1.NewMicroTime(storagetest.Now)}
	route, _ = s.next(fingerprints(web))
	assert.Equal(t, both[:1], route.Hosts, "the one new mount has passed, and the other awaits a new host")
	assert.Equal(t, route, s.whileJobsRun(route))
}

func TestARouteIsDatedOnlyByAPassOfAllItsMounts(t *testing.T) {
	db, web, silent := mountOf("db", "data", "1"), mountOf("web", "data", "1"), mountOf("log", "data", "")
	state := storagetest.Cluster(1, 1, "a", "b", "c").State
	s := routeInputs{state: state, serving: []string{"a", "b"}, mounts: []volumes.Mount{db, web, silent}}
	pass := func(ended time.Time, mounts ...volumes.Mount) *metav1.MicroTime {
		route, _ := s.next(fingerprints(mounts...))
		s.last = s.dated(route, fingerprints(mounts...), ended)
		return s.last.CheckedAt
	}
	now := storagetest.Now
	assert.Nil(t, pass(now, db))
	s.last.CheckedWithout = "a"
	assert.Equal(t, now, pass(now, db, web).Time, "a silent worker can have no Job")
	assert.Empty(t, s.last.CheckedWithout)
	assert.Equal(t, now, pass(now.Add(time.Second), db, web).Time, "a second pass must write nothing")
}

func TestAJobVouchesOnlyForWhatItSaw(t *testing.T) {
	db, both := mountOf("db", "data", "1"), []string{"a", "b"}
	s := routeInputs{state: storagetest.Cluster(1, 1, "a", "b", "c").State, serving: both, mounts: []volumes.Mount{db}}
	now := storagetest.Now
	assert.True(t, s.needs(check{"a", both, fingerprints(db), now, "", nil}))
	assert.False(t, s.needs(check{"a", both, fingerprints(db), now, "earlier", nil}), "a recheck has been asked for since")
	assert.False(t, s.needs(check{"a", both, fingerprints(db), now, "", &metav1.MicroTime{Time: now}}), "it is for the route's own recheck")
	assert.False(t, s.needs(check{"a", both[:1], fingerprints(db), now, "", nil}), "it did not cover the standby")
	assert.False(t, s.needs(check{"a", both, fingerprints(db), now.Add(-2 * time.Hour), "", nil}), "the nodes have restarted since")
	assert.False(t, s.needs(check{"a", both, fingerprints(mountOf("db", "data", "0")), now, "", nil}), "the worker has rebooted since")
}
