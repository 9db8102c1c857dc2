package simplyblock

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRoutesHoldNoIdentifiers(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v2/_meta/ready": "/_meta/ready",
		route(""):             "/clusters",
		route("{}/storage-nodes/{}/shutdown?force={}", "c", "n", "true"):      "/clusters/{}/storage-nodes/{}/shutdown",
		route("{}/storage-pools/{}/volumes/{}/", "c", "volumes", "a/b?c"):     "/clusters/{}/storage-pools/{}/volumes/{}",
		route("{}/subsystems/{}/migrations/{}/continue", "c", "nqn.a:b", "m"): "/clusters/{}/subsystems/{}/migrations/{}/continue",
		route("{}/backups/{}/", "c", "b"):                                     "/clusters/{}/backups/{}",
		route("{}/backups/restore", "c"):                                      "/clusters/{}/backups/restore",
		route("{}/backups/backup-policies/{}/attach", "c", "p"):               "/clusters/{}/backups/backup-policies/{}/attach",
	} {
		assert.Equal(t, want, routeOf(path))
	}
}
