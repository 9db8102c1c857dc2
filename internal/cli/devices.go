package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// deviceList is the output of devices -o json.
type deviceList struct {
	Devices []listedDevice `json:"devices"`
	// Unlisted are the nodes whose disks the backend does not list.
	Unlisted []string `json:"unlisted,omitempty"`
}

type listedDevice struct {
	Cluster string `json:"cluster"`
	v1alpha1.DeviceFacts
}

func (p *plugin) devicesCommand() *cobra.Command {
	var o output
	command := &cobra.Command{
		Use: "devices [NODE]", Short: "List disks with their node, state, size and use",
		Example: "  kubectl ballast devices worker-1 -o wide",
		Args:    between(0, 1), ValidArgsFunction: p.completes(false, nodeNames), RunE: p.runs(o.listDevices),
	}
	o.bind(command)
	return command
}

func (o *output) listDevices(ctx context.Context, s *session, args []string) error {
	list, err := s.devices(ctx)
	if err != nil {
		return err
	}
	if len(args) > 0 {
		node, err := s.findNode(ctx, args[0])
		if err != nil {
			return err
		}
		list.Devices = slices.DeleteFunc(list.Devices, func(d listedDevice) bool { return d.NodeUUID != node.Status.UUID })
		list.Unlisted = slices.DeleteFunc(list.Unlisted, func(name string) bool { return name != node.Label })
	}
	if len(list.Unlisted) > 0 {
		s.warn(
			"the backend does not list the disks of %s, as while a new one is not in service; see `kubectl ballast node replace-device --help`",
			prose.List(list.Unlisted),
		)
	}
	switch {
	case o.forPrograms():
		return o.encode(s.out, list)
	case len(list.Devices) == 0:
		s.err.Printf("No disks found.")
	default:
		s.out.Table(deviceTable(list.Devices, o.wide()))
	}
	return nil
}

func (s *session) devices(ctx context.Context) (deviceList, error) {
	list := deviceList{Devices: []listedDevice{}}
	clusters, err := s.Clusters(ctx)
	if err != nil {
		return list, err
	}
	for _, cluster := range established(clusters) {
		answer, err := s.Ask(ctx, &cluster, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskDevices})
		if err != nil {
			return list, err
		}
		list.Unlisted = append(list.Unlisted, answer.UnlistedDevices...)
		for _, facts := range answer.Devices {
			list.Devices = append(list.Devices, listedDevice{cluster.Name, facts})
		}
	}
	return list, nil
}

func deviceTable(devices []listedDevice, wide bool) *screen.Table {
	table := &screen.Table{Wide: wide, Columns: []screen.Column{
		{Title: "NODE", Hosts: true}, {Title: "SERIAL", Whole: true}, {Title: "ADDRESS"}, {Title: "STATE"}, {Title: "SIZE"}, {Title: "USED"},
		{Title: "MODEL", Wide: true}, {Title: "CLUSTER", Wide: true}, {Title: "UUID", Wide: true},
	}}
	for _, d := range devices {
		var used string
		if d.UsedBytes != nil {
			used = size(*d.UsedBytes)
		}
		table.Add(plain(d.Node), plain(d.Serial), plain(d.PCIeAddress), deviceState(d.DeviceFacts), plain(size(d.SizeBytes)), plain(used),
			plain(d.Model), plain(d.Cluster), plain(d.UUID))
	}
	return table
}

// deviceState uses the usual words. The backend calls a disk that has failed "removed", and one that is being rebuilt "failed".
func deviceState(d v1alpha1.DeviceFacts) screen.Text {
	switch storage.DeviceStatus(d.Status) {
	case storage.DeviceOnline:
		if d.Failed {
			return screen.Bad.Of("absent")
		}
		return screen.Good.Of("online")
	case storage.DeviceJournal:
		return screen.Good.Of("journal")
	case storage.DeviceRemoved:
		return screen.Bad.Of("failed")
	case storage.DeviceFailed:
		return screen.Warn.Of("rebuilding")
	case storage.DeviceMigrated:
		return screen.Dim.Of("retired")
	default:
		return screen.Warn.Of(d.Status)
	}
}
