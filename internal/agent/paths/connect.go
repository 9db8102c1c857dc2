package paths

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func connectCommand() *cobra.Command {
	const short = "Connect whichever of the given paths are missing, for subsystems that this host uses"
	return &cobra.Command{
		Use:          "connect",
		Short:        short,
		Long:         short + ".\n\nVMIG_CONNECTIONS may name several subsystems. No path is dropped.\n\n" + environmentHelp,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			configs, err := configsBySubsystem(os.Getenv)
			for _, cfg := range configs {
				host := linuxHost{sysRoot: cfg.sysRoot, devRoot: cfg.devRoot}
				err = errors.Join(err, agent{config: cfg, host: host, out: cmd.OutOrStdout()}.validate(cmd.Context()))
			}
			return err
		},
	}
}

// configsBySubsystem treats each subsystem like a migration past its cutover, whose paths may serve.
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
