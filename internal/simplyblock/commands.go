package simplyblock

import (
	"context"
	"strings"
)

// CommandLine runs the control plane's own command line, sbctl. Package sbctl has the one that does so in Kubernetes.
type CommandLine interface {
	// Run begins a command, unless one of that name is under way. done tells that the same command has succeeded, and an error that
	// matches storage.ErrRefused that it has failed. Either is told once, and the next call begins the command anew.
	Run(ctx context.Context, cluster, name string, args ...string) (done bool, err error)
	// End withdraws a cluster's commands that have not begun, forgets those that have ended, and reports whether none is left.
	End(ctx context.Context, cluster string) (bool, error)
}

// TryCommandLine reports whether a command that changes nothing has run. Call it again until it has.
func (c *Client) TryCommandLine(ctx context.Context, cluster string) (bool, error) {
	return c.commands.Run(ctx, cluster, "try-"+cluster, "storage-node", "list", "--cluster-id="+cluster)
}

// EndCommands makes sure that no command begins later, and reports whether none runs.
func (c *Client) EndCommands(ctx context.Context, cluster string) (bool, error) {
	return c.commands.End(ctx, cluster)
}

// restartWithImages is never forced, so a command that begins late leaves a running node alone.
func (c *Client) restartWithImages(ctx context.Context, cluster, node string, options Restart) error {
	args := []string{"--dev", "storage-node", "restart"}
	if options.SPDKImage != "" {
		args = append(args, "--spdk-image="+options.SPDKImage)
	}
	if options.SPDKProxyImage != "" {
		args = append(args, "--spdk-proxy-image="+options.SPDKProxyImage)
	}
	_, err := c.commands.Run(ctx, cluster, "restart-"+node, append(args, node)...)
	return err
}

// RestoreJournal reports whether a node's journal is in service. Call it again until it is. The backend drops a journal at a start that
// finds only one of its partitions, and the REST API neither shows that nor undoes it.
func (c *Client) RestoreJournal(ctx context.Context, node string) (bool, error) {
	// A journal has its node's UUID. The command belongs to no cluster, so that the end of an upgrade leaves it alone.
	done, err := c.commands.Run(ctx, "", "journal-"+node, "storage-node", "restart-jm-device", node)
	if IsRefused(err) && strings.Contains(err.Error(), "device is online") {
		return true, nil
	}
	return done, err
}
