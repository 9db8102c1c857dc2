package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

// upgrade drains two workers as a platform would. The second must wait until the first is back.
func (d *demo) upgrade(ctx context.Context, first, second v1alpha1.StorageNode) error {
	if err := d.drain(ctx, first, func() error { return nil }); err != nil {
		return err
	}
	if err := d.ballast(ctx, blocked, "plan", "drain", second.Spec.WorkerNode); err != nil {
		return err
	}
	held := false
	err := d.drain(ctx, second, func() error {
		if held {
			return nil
		}
		held = true
		if err := d.ballast(ctx, succeeds, "why", second.Spec.WorkerNode); err != nil {
			return err
		}
		return d.bringBack(ctx, first)
	})
	if err == nil && !held {
		return fmt.Errorf("%s was let through while %s was down", second.Spec.WorkerNode, first.Spec.WorkerNode)
	}
	if err != nil {
		return err
	}
	return d.bringBack(ctx, second)
}

// drain runs kubectl drain, prints each new answer, and calls onHeld when one names the budget.
func (d *demo) drain(ctx context.Context, node v1alpha1.StorageNode, onHeld func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := d.kubectl(ctx, "drain", node.Spec.WorkerNode, "--force", "--delete-emptydir-data", "--ignore-daemonsets", "--timeout=5m")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("run kubectl drain: %w", err)
	}
	last, err := d.relay(output, onHeld)
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("drain %s: %w: %s", node.Spec.WorkerNode, err, last)
	}
	d.say("  %s", last)
	return d.expectStatus(ctx, node, "offline")
}

// relay returns the last line of kubectl's output.
func (d *demo) relay(output io.Reader, onHeld func() error) (last string, err error) {
	var shown string
	lines := bufio.NewScanner(output)
	for err == nil && lines.Scan() {
		last = lines.Text()
		if _, answer, refused := strings.Cut(last, "denied the request: "); refused && answer != shown {
			shown = answer
			if d.say("  %s", answer); strings.Contains(answer, "hosts would be out at once") {
				err = onHeld()
			}
		}
	}
	return last, errors.Join(err, lines.Err())
}

// bringBack reboots and uncordons a drained worker, and waits until its storage is in sync.
func (d *demo) bringBack(ctx context.Context, node v1alpha1.StorageNode) error {
	worker := node.Spec.WorkerNode
	d.say("Rebooting %s", worker)
	if err := d.box.Workers.Reboot(ctx, worker); err != nil {
		return err
	}
	if output, err := d.kubectl(ctx, "uncordon", worker).CombinedOutput(); err != nil {
		return fmt.Errorf("uncordon %s: %w: %s", worker, err, output)
	}
	if err := sandbox.Until(ctx, func(ctx context.Context) error { return d.checkDrainOver(ctx, worker) }); err != nil {
		return err
	}
	d.say("  %s is back and in sync", worker)
	if err := d.expectStatus(ctx, node, "online"); err != nil {
		return err
	}
	return d.replacePods(ctx, worker)
}

func (d *demo) checkDrainOver(ctx context.Context, worker string) error {
	var cluster v1alpha1.StorageCluster
	if err := d.box.Client.Get(ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: sandbox.ExampleCluster}, &cluster); err != nil {
		return err
	}
	for _, drain := range cluster.Status.Drains {
		if drain.Worker == worker {
			return fmt.Errorf("the drain of %s is not over: %s", worker, drain.Message)
		}
	}
	return nil
}

// replacePods does what a Deployment would for the example's pods, which have no owner.
func (d *demo) replacePods(ctx context.Context, worker string) error {
	for _, volume := range d.volumes {
		key := client.ObjectKey{Namespace: volume.Namespace, Name: volume.Name}
		if volume.Worker != worker {
			continue
		}
		if _, err := d.box.AddPod(ctx, volume.Name, key, worker); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) kubectl(ctx context.Context, args ...string) *exec.Cmd {
	d.say("kubectl %s", strings.Join(args[:2], " "))
	cmd := exec.CommandContext(ctx, filepath.Join(d.box.KubeBin, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + d.box.Kubeconfig, "KUBECACHEDIR=" + d.box.KubectlCache()}
	return cmd
}
