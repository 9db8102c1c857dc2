// Package demo moves a volume, drains two workers and retires a storage node while all volumes are being written to.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/workload"
)

const (
	volumeCount = 8
	// timing is slow enough to watch.
	timing   = "migration=1500ms,remove=1500ms"
	logLines = 20
)

type demo struct {
	out     io.Writer
	started time.Time
	box     *sandbox.Sandbox
	volumes []sandbox.Volume
	nodes   []v1alpha1.StorageNode
	load    *workload.Run
}

// Run plays the demo in a sandbox in dir, which it then removes. Any I/O error or mismatch is an error.
func Run(ctx context.Context, dir string, out io.Writer) (err error) {
	d := &demo{out: out, started: time.Now()}
	defer func() {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		// After a failed start the folder may be in use or someone else's, which Remove refuses.
		if removeErr := sandbox.Remove(dir); err == nil {
			err = removeErr
		}
	}()
	d.say("Starting Kubernetes, a simulated simplyblock and the operator")
	if d.box, err = sandbox.Start(ctx, sandbox.Options{Dir: dir, Timing: timing, Progress: out}); err != nil {
		return err
	}
	defer d.box.Stop()
	if err := d.play(ctx); err != nil {
		return fmt.Errorf("%w\n\nThe operator's log ends:\n%s", err, process.Tail(filepath.Join(d.box.Dir, sandbox.OperatorLog), logLines))
	}
	_, _ = fmt.Fprint(out, "\nFor a cluster that stays, and its dashboard:\n"+
		"  bin/ballast-sandbox up --example && eval \"$(bin/ballast-sandbox env)\" && bin/kubectl-ballast dashboard\n")
	return nil
}

func (d *demo) play(ctx context.Context) (err error) {
	d.say("Building a storage cluster from examples/")
	if d.volumes, err = d.box.CreateExample(ctx, sandbox.Example{Volumes: volumeCount}); err != nil {
		return err
	}
	if d.nodes, err = d.box.StorageNodes(ctx); err != nil {
		return err
	}
	if err := d.ballast(ctx, succeeds, "status"); err != nil {
		return err
	}
	d.say("To watch in a browser, run this in another terminal: bin/kubectl-ballast dashboard --kubeconfig %q", d.box.Kubeconfig)

	urls := make([]string, len(d.volumes))
	for i, volume := range d.volumes {
		urls[i] = volume.URL
	}
	d.say("Writing checksummed data to all %d volumes, without pause", len(urls))
	if d.load, err = workload.NBD.Start(ctx, urls); err != nil {
		return err
	}
	return errors.Join(d.maintain(ctx), d.verify(), d.box.OperatorCrashes())
}

// maintain moves a volume onto the node that it then retires, so that one volume moves twice.
func (d *demo) maintain(ctx context.Context) error {
	retiree := d.nodes[0]
	if err := d.operate(ctx, "volume", "move", sandbox.Namespace+"/"+d.volumes[1].Name, "--to", retiree.Spec.WorkerNode); err != nil {
		return err
	}
	if err := d.upgrade(ctx, d.nodes[1], d.nodes[2]); err != nil {
		return err
	}
	if err := d.planOnceClear(ctx, "upgrade"); err != nil {
		return err
	}
	if err := d.operate(ctx, "node", "remove", retiree.Spec.WorkerNode, "--yes"); err != nil {
		return err
	}
	d.say("The backend's own account:")
	if err := d.showPlacement(ctx); err != nil {
		return err
	}
	return d.expectStatus(ctx, retiree, "removed")
}

func (d *demo) verify() error {
	d.say("Reading everything back")
	report, err := d.load.Stop()
	_, _ = fmt.Fprintf(d.out, "\nBytes verified: %d (%s)\nMismatches:     %d\nI/O errors:     %d\n",
		report.BytesVerified, size(report.BytesVerified), report.Mismatches, report.IOErrors)
	if err == nil && (report.BytesWritten == 0 || report.BytesVerified != report.BytesWritten) {
		return fmt.Errorf("%d bytes were written, but %d verified", report.BytesWritten, report.BytesVerified)
	}
	return err
}

func (d *demo) say(format string, args ...any) {
	_, _ = fmt.Fprintf(d.out, "%5.1fs  %s\n", time.Since(d.started).Seconds(), fmt.Sprintf(format, args...))
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
