package paths

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// eachSubsystem returns a subcommand that takes the paths of several subsystems.
func eachSubsystem(getenv func(string) string, name, short string, run func(agent, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use:          name,
		Short:        short,
		Long:         short + ".\n\nVMIG_CONNECTIONS may name several subsystems. No path is dropped.\n\n" + environmentHelp,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			configs, err := configsBySubsystem(getenv)
			for _, cfg := range configs {
				host := linuxHost{sysRoot: cfg.sysRoot, devRoot: cfg.devRoot}
				err = errors.Join(err, run(agent{config: cfg, host: host, out: cmd.OutOrStdout()}, cmd.Context()))
			}
			return err
		},
	}
}

// preconnect is confirm for a host that may have no path yet. It then has no identity to copy, and connects under the kernel's own.
func (a agent) preconnect(ctx context.Context) error {
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		for _, target := range a.targets {
			err = errors.Join(err, a.host.connect(target, nil))
		}
		missing := a.await(ctx, func(all []controller) error {
			if len(all) == 0 {
				return fmt.Errorf("paths %v did not connect: check that this worker can reach their nodes", a.targets)
			}
			return nil
		})
		if missing != nil {
			return errors.Join(err, missing)
		}
	}
	return a.confirm(ctx)
}

// confirm connects the missing paths, and succeeds only if the kernel then has every path with all of the subsystem's
// namespaces. The safety budget relies on that, so a host that is not connected at all fails too.
func (a agent) confirm(ctx context.Context) error {
	if err := a.validate(ctx); err != nil {
		return err
	}
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return fmt.Errorf("this host has no path to %s left: restart the pods that use it", a.nqn)
	}
	for _, target := range a.targets {
		i := slices.IndexFunc(all, target.leadsTo)
		if i < 0 || !all[i].live() {
			return fmt.Errorf("path %s of %s is not live: check that this worker can reach that node", target, a.nqn)
		}
		showsMore := func(other controller) bool { return other.serving() && all[i].showsLessThan(other) }
		if all[i].empty() || slices.ContainsFunc(all, showsMore) {
			return fmt.Errorf("path %s of %s %w: restart that storage node", target, a.nqn, errScanning)
		}
		if err := a.host.disableFastFail(all[i]); err != nil {
			return err
		}
	}
	return nil
}

// configsBySubsystem returns one config for each subsystem in VMIG_CONNECTIONS. Each is treated like a migration past
// its cutover, whose paths may serve.
func configsBySubsystem(getenv func(string) string) ([]config, error) {
	var all []connection
	if err := json.Unmarshal([]byte(getenv("VMIG_CONNECTIONS")), &all); err != nil {
		return nil, fmt.Errorf("VMIG_CONNECTIONS: give a JSON list of connections: %w", err)
	}
	base, err := settingsFrom(getenv)
	if err != nil {
		return nil, err
	}
	base.continued = true
	var configs []config
	index := map[string]int{}
	for i, target := range all {
		if err := target.check(target.NQN); err != nil {
			return nil, fmt.Errorf("VMIG_CONNECTIONS: entry %d: %w", i, err)
		}
		if _, ok := index[target.NQN]; !ok {
			index[target.NQN], base.nqn = len(configs), target.NQN
			configs = append(configs, base)
		}
		cfg := &configs[index[target.NQN]]
		cfg.targets = append(cfg.targets, target)
	}
	return configs, nil
}
