package paths

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

const pollInterval = 10 * time.Millisecond

// errScanning marks a live path whose namespaces the kernel may still be adding, one by one.
var errScanning = errors.New("does not show all namespaces")

type host interface {
	checkVisible() error
	controllers(nqn string) ([]controller, error)
	identity(controller) (identity, error)
	connect(connection, identity) error
	disconnect(controller) error
	disableFastFail(controller) error
	activeNamespaces(device *os.File) ([]uint32, error)
}

type agent struct {
	config
	host host
	out  io.Writer
}

// validate leaves every target path live but not yet accessible, or fails and leaves none.
func (a agent) validate(ctx context.Context) error {
	if err := a.host.checkVisible(); err != nil {
		return err
	}
	var err error
	for range a.attempts {
		if err = a.attempt(ctx); err == nil || ctx.Err() != nil {
			break
		}
	}
	if err == nil || a.continued {
		return err
	}
	return errors.Join(err, a.drop(context.WithoutCancel(ctx), a.abandoned))
}

// release disconnects the target paths of a migration that will not cut over.
func (a agent) release(ctx context.Context) error {
	return a.drop(ctx, func(ctrl controller, _ []controller) bool {
		return a.isTarget(ctrl) && !ctrl.accessible()
	})
}

func (a agent) attempt(ctx context.Context) error {
	if !a.continued {
		if err := a.drop(ctx, a.stale); err != nil {
			return err
		}
	}
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		a.logf("this host is not connected to %s: nothing to validate", a.nqn)
		return nil
	}
	connectErr := a.connectMissing(all)
	if err := a.awaitReady(ctx); err != nil {
		return errors.Join(connectErr, err)
	}
	a.logf("target paths %v of %s are ready", a.targets, a.nqn)
	return nil
}

func (a agent) connectMissing(all []controller) error {
	model := all[max(0, slices.IndexFunc(all, controller.serving))]
	as, err := a.host.identity(model)
	if err != nil {
		return err
	}
	for _, target := range a.targets {
		if !slices.ContainsFunc(all, target.leadsTo) {
			err = errors.Join(err, a.host.connect(target, as))
		}
	}
	return err
}

// awaitReady waits until the target paths are ready, and goes on waiting while namespaces keep appearing, since any of
// them may be accessible. A target need not show them all before the copy: one that it does not show cannot serve
// early.
func (a agent) awaitReady(ctx context.Context) error {
	for shown := 0; ; {
		before := shown
		err := a.await(ctx, func(all []controller) error {
			shown = 0
			for _, ctrl := range all {
				if a.isTarget(ctrl) {
					shown += len(ctrl.anaStates)
				}
			}
			return a.ready(all)
		})
		if !errors.Is(err, errScanning) {
			return err
		}
		if shown <= before {
			return nil
		}
	}
}

// ready returns an error that says why the target paths are not ready for the cutover, or nil.
func (a agent) ready(all []controller) error {
	var scanning error
	for _, target := range a.targets {
		i := slices.IndexFunc(all, target.leadsTo)
		switch {
		case i < 0:
			return fmt.Errorf("path %s did not connect: check that this worker can reach the target node", target)
		case !all[i].live():
			return fmt.Errorf("path %s is %s, not live: check that this worker can reach the target node", target, all[i].state)
		case all[i].accessible() && !a.continued:
			return fmt.Errorf("path %s is accessible before the cutover, so it could serve data that is not copied yet", target)
		case all[i].unsettled() != "":
			return fmt.Errorf("path %s is in ANA state %q, so it cannot take over: check the target node", target, all[i].unsettled())
		case all[i].empty() || slices.ContainsFunc(all, all[i].showsLessThan):
			scanning = fmt.Errorf("path %s %w", target, errScanning)
		}
	}
	return scanning
}

func (a agent) isTarget(ctrl controller) bool {
	return slices.ContainsFunc(a.targets, func(target connection) bool { return target.leadsTo(ctrl) })
}

// stale reports whether a controller was left behind by an earlier migration. It is false if the volume has no other
// path.
func (a agent) stale(ctrl controller, all []controller) bool {
	leftover := func(c controller) bool {
		deadTarget := a.isTarget(c) && !c.live()
		return c.empty() || deadTarget
	}
	return leftover(ctrl) && slices.ContainsFunc(all, func(other controller) bool { return !leftover(other) })
}

// abandoned reports whether a controller is a target path to drop after a failure. An accessible one stays when no
// other path serves, since then the cutover has happened and the volume depends on it.
func (a agent) abandoned(ctrl controller, all []controller) bool {
	sourceServes := slices.ContainsFunc(all, func(other controller) bool { return !a.isTarget(other) && other.serving() })
	needed := ctrl.accessible() && !sourceServes
	return a.isTarget(ctrl) && !needed
}

// drop disconnects the controllers that pick chooses, and waits until they are gone.
func (a agent) drop(ctx context.Context, pick func(ctrl controller, all []controller) bool) error {
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	var dropped []string
	for _, ctrl := range all {
		if pick(ctrl, all) {
			a.logf("disconnecting %s (%s:%s)", ctrl.name, ctrl.address["traddr"], ctrl.address["trsvcid"])
			err = errors.Join(err, a.host.disconnect(ctrl))
			dropped = append(dropped, ctrl.name)
		}
	}
	if err != nil || len(dropped) == 0 {
		return err
	}
	return a.await(ctx, func(left []controller) error {
		for _, ctrl := range left {
			if slices.Contains(dropped, ctrl.name) {
				return fmt.Errorf("controller %s is still %s after its disconnect", ctrl.name, ctrl.state)
			}
		}
		return nil
	})
}

// await reads sysfs until check passes, and returns check's last complaint after the retry delay.
func (a agent) await(ctx context.Context, check func([]controller) error) error {
	deadline := time.Now().Add(a.retryDelay)
	for {
		all, err := a.host.controllers(a.nqn)
		if err != nil {
			return err
		}
		if err = check(all); err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

func (a agent) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(a.out, format+"\n", args...)
}
