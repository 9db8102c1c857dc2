package paths

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

func TestARecheckEndsWhenEveryMountThatCanHasPassedAgain(t *testing.T) {
	type of = []volumes.Mount
	both, now := []string{"a", "b"}, storagetest.Now
	db, web, silentDB := mountOf("db", "data", "1"), mountOf("web", "data", "1"), mountOf("db", "data", "")
	const old = time.Hour - time.Minute
	for name, tc := range map[string]struct {
		// asked is how long ago the recheck was asked for, and age how old the route's check is afterwards.
		asked, age          time.Duration
		mounts, passed, due of
		counted             []string
		ended               bool
	}{
		"the paths count while its Jobs run": {asked: time.Second, mounts: of{db, web}, passed: of{web}, due: of{db}, counted: both, age: old},
		"but not for long":                   {asked: recheckPatience, mounts: of{db, web}, passed: of{web}, due: of{db}, age: old},
		"all have passed":                    {asked: time.Second, mounts: of{db, web}, passed: of{db, web}, counted: both, ended: true},
		"slow Jobs give a new check too":     {asked: 2 * time.Minute, mounts: of{db}, passed: of{db}, counted: both, ended: true},
		"passes from long ago do not": {
			asked: longestRecheck, mounts: of{db}, passed: of{db}, counted: both, ended: true, age: longestRecheck,
		},
		"a silent worker is not waited for": {asked: time.Minute, mounts: of{silentDB, web}, passed: of{web}, counted: both, ended: true},
	} {
		t.Run(name, func(t *testing.T) {
			since, before := metav1.NewMicroTime(now.Add(-tc.asked)), metav1.NewMicroTime(now.Add(-old))
			s := routeInputs{
				state: storagetest.Cluster(1, 1, "a", "b", "c").State, serving: both, mounts: tc.mounts, now: now,
				last: v1alpha1.Route{
					Hosts: both, Connected: both, Checked: fingerprints(db, web), ConfirmedAt: before, CheckedAt: &before, RecheckSince: &since,
				},
			}
			passed := check{Hosts: both, Mounts: fingerprints(tc.passed...), ReadAt: since.Time}
			assert.False(t, s.needs(passed), "a Job from before the request does not answer it")
			passed.RouteRecheck = &since
			require.True(t, s.needs(passed))

			route, due := s.next(passed.Mounts)
			route = s.dated(route, []check{passed})
			assert.Equal(t, tc.due, due)
			assert.Equal(t, tc.counted, route.Hosts)
			assert.Equal(t, tc.ended, route.RecheckSince == nil)
			assert.Equal(t, tc.age, now.Sub(route.CheckedAt.Time))

			s.last, s.now = route, now.Add(time.Second)
			again, _ := s.next(passed.Mounts)
			assert.Equal(t, route, s.dated(again, []check{passed}), "a second pass must write nothing")
		})
	}
}
