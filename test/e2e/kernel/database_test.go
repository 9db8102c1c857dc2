//go:build e2e

package kernel_test

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// databaseScript begins each script for a guest that runs PostgreSQL, with its data on one volume and its log on another.
const databaseScript = `
export PATH=$(echo /usr/lib/postgresql/*/bin):/sbin:/bin PGDATA=/data/db PGHOST=/tmp PGDATABASE=postgres TZ=GMT
postgres() { su postgres -c "PATH=$PATH; cd /tmp; $*"; }
sql() { echo "$1" | psql -U postgres -At; }
attach() {
  mkdir -p /etc /data /log /dev/shm
  mount -t tmpfs tmpfs /dev/shm
  printf '%s\n' root:x:0:0::/:/bin/sh postgres:x:70:70::/tmp:/bin/sh >/etc/passwd
  mount -t ext4 /dev/vda /data
  mount -t ext4 /dev/vdb /log
}
start() {
  postgres "pg_ctl start -w -t 280 -l /tmp/server.log -o '-k /tmp -c listen_addresses= -c jit=off'" || { cat /tmp/server.log; false; }
}
`

// bootDatabase starts a guest with the two volumes as its disks. Its third serial port is the socket.
func bootDatabase(t *testing.T, data, log harness.Volume, socket string) *guest {
	t.Helper()
	args := []string{"-serial", "unix:" + socket + ",server=on,wait=off"}
	for _, volume := range []harness.Volume{data, log} {
		args = append(args, "-drive", "format=raw,if=virtio,file="+volume.URL)
	}
	return boot(t, `cp -r "$1"/../database/* "$2"; chmod 755 "$2"`, args...)
}

// execInGuest runs a pod's commands in the guest, over the serial port behind the socket.
func execInGuest(socket string) harness.Exec {
	return func(command []string, stdin io.Reader, stdout, _ io.Writer) error {
		port, err := net.Dial("unix", socket)
		if err != nil {
			return err
		}
		defer func() { _ = port.Close() }()
		var script string
		for _, word := range command {
			script += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
		}
		fmt.Fprintln(port, base64.StdEncoding.EncodeToString([]byte(script)))
		if stdin != nil {
			go func() { _, _ = io.Copy(port, stdin) }()
		}
		lines := bufio.NewScanner(port)
		for lines.Scan() && lines.Text() != "end of command" {
			fmt.Fprintln(stdout, lines.Text())
		}
		return lines.Err()
	}
}

func TestADatabaseUnderLoadSurvivesTheLossOfItsNamespace(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "exec")
	env := harness.Start(
		t,
		harness.Options{Example: true, Sandbox: sandbox.Options{Workers: sandbox.MinExampleWorkers, Exec: execInGuest(socket)}},
	)
	data, log := env.AddApplication("crm")
	env.AllowHooks("crm")
	policy := harness.ApplicationPolicy("crm", &v1alpha1.BackupHooks{
		Freeze: "fsfreeze --freeze /data && fsfreeze --freeze /log", Thaw: "fsfreeze --unfreeze /log; fsfreeze --unfreeze /data",
	})
	env.Create(policy)

	// The guest is powered off at the end of the subtest.
	var committed int
	require.True(t, t.Run("backup", func(t *testing.T) {
		g := bootDatabase(t, data, log, socket)
		transactions := func() int {
			count, err := strconv.Atoi(g.run(t, databaseScript+`sql 'select count(*) from pgbench_history'`))
			require.NoError(t, err)
			return count
		}
		awaitMore := func() {
			before := transactions()
			harness.Eventually(t, func() error {
				if transactions() < before+200 {
					return errors.New("the load makes no progress")
				}
				return nil
			})
		}
		g.run(t, databaseScript+`
for disk in /dev/vda /dev/vdb; do
  /sbin/mke2fs -q -t ext4 -O extent,has_journal -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 $disk
done
attach
chown 70 /data /log
postgres initdb --data-checksums --no-locale --no-sync --waldir /log/wal --wal-segsize 1
start
pgbench -U postgres -i -q
sql 'create extension amcheck'
pgbench -U postgres -n -c 2 -T 3600 >/tmp/load.log 2>&1 &
while sql checkpoint; do sleep 1; done >/dev/null 2>&1 &
{ stty raw -echo
  while read -r script; do sh -c "$(echo "$script" | base64 -d)" 2>/dev/null; echo end of command; done
} </dev/ttyS2 >/dev/ttyS2 2>&1 &`)

		for _, name := range []string{"full", "incremental"} {
			awaitMore()
			committed = transactions()
			set := harness.Set(name, policy)
			env.For(t).Create(set)
			env.For(t).SetEnds(set, v1alpha1.SetDone)
			t.Logf("the snapshots of %s are at most %s apart", name, set.Status.Spread.Duration)
			assert.True(t, set.Status.Consistent)
			assert.LessOrEqual(t, set.Status.Spread.Duration, 3*time.Second)
		}
		awaitMore()
	}))
	if committed == 0 {
		t.Skip("there is nothing to restore, since the backup was skipped")
	}

	env.Delete(harness.Namespace("crm"))
	env.WaitGone(harness.Namespace("crm"))
	env.Plugin("backup", "restore-set", "crm/db")
	g := bootDatabase(t, env.VolumeOf("crm", "data"), env.VolumeOf("crm", "log"), socket)
	g.run(t, databaseScript+`attach; rm $PGDATA/postmaster.pid; start; pg_amcheck -U postgres --heapallindexed --parent-check postgres`)
	assert.Equal(t, "t|t", g.run(t, databaseScript+fmt.Sprintf(`sql 'select count(*) >= %d, sum(delta) = all(
select sum(abalance) from pgbench_accounts union select sum(tbalance) from pgbench_tellers union select sum(bbalance) from pgbench_branches)
from pgbench_history'`, committed)), "no committed transaction is missing, and the balances agree")
	assert.Contains(t, g.run(t, databaseScript+`cat /tmp/server.log; postgres pg_ctl stop -t 280; postgres pg_checksums`), "redo done")
}
