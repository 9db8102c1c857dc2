package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/prose"
)

type volumesOptions struct {
	output
	node string
}

// volumeList is the output of volumes -o json.
type volumeList struct {
	Volumes []listedVolume `json:"volumes"`
}

type listedVolume struct {
	Cluster string `json:"cluster"`
	v1alpha1.VolumeFacts
}

func (p *plugin) volumesCommand() *cobra.Command {
	var o volumesOptions
	command := &cobra.Command{
		Use:   "volumes [PVC]",
		Short: "List volumes with their PVC, node, paths, pin and last backup",
		Long: "List volumes with their PVC, node, paths, pin and last backup.\n" +
			"With -n, list those whose PVC or StorageCluster is in that namespace.",
		Example:           "  kubectl ballast volumes --node worker-1",
		Args:              between(0, 1),
		ValidArgsFunction: p.completes(false, pvcNames),
		RunE:              p.runs(o.run),
	}
	o.bind(command)
	command.Flags().StringVar(&o.node, "node", "", "list only the volumes on this storage node")
	p.completesFlag(command, "node", nodeNames)
	return command
}

func (o *volumesOptions) run(ctx context.Context, s *session, args []string) error {
	volumes, err := s.listVolumes(ctx, args)
	if err != nil {
		return err
	}
	if o.node != "" {
		s.Namespace = ""
		node, err := s.findNode(ctx, o.node)
		if err != nil {
			return err
		}
		volumes = slices.DeleteFunc(volumes, func(v listedVolume) bool { return v.NodeUUID != node.Status.UUID })
	}
	switch {
	case o.forPrograms():
		return o.encode(s.out, volumeList{volumes})
	case len(volumes) == 0:
		s.err.Printf("No volumes found.")
	default:
		s.out.Table(volumeTable(volumes, o.wide()))
	}
	return nil
}

func (s *session) listVolumes(ctx context.Context, pvc []string) ([]listedVolume, error) {
	if len(pvc) > 0 {
		volume, err := s.FindVolume(ctx, pvc[0])
		if err != nil {
			return nil, err
		}
		facts, err := s.Facts(ctx, volume)
		return []listedVolume{{volume.Cluster.Name, facts}}, err
	}
	clusters, err := s.AllClusters(ctx)
	if err != nil {
		return nil, err
	}
	volumes := []listedVolume{}
	for _, cluster := range clusters {
		if cluster.Status.UUID == "" {
			continue
		}
		all, err := s.Volumes(ctx, &cluster)
		if err != nil {
			return nil, err
		}
		for _, facts := range all {
			if s.Namespace == "" || s.Namespace == cluster.Namespace || strings.HasPrefix(facts.PVC, s.Namespace+"/") {
				volumes = append(volumes, listedVolume{cluster.Name, facts})
			}
		}
	}
	slices.SortFunc(volumes, func(a, b listedVolume) int {
		return cmp.Or(rank(a.PVC != "")-rank(b.PVC != ""), prose.CompareNames(a.PVC, b.PVC), prose.CompareNames(a.Name, b.Name))
	})
	return volumes, nil
}

func volumeTable(volumes []listedVolume, wide bool) *screen.Table {
	table := &screen.Table{Wide: wide, Columns: []screen.Column{
		{Title: "PVC"}, {Title: "SIZE"}, {Title: "NODE", Hosts: true}, {Title: "PATHS"}, {Title: "PIN", Hosts: true}, {Title: "LAST-BACKUP"},
		{Title: "CLUSTER", Wide: true}, {Title: "POOL", Wide: true}, {Title: "UUID", Wide: true},
	}}
	for _, v := range volumes {
		name, node, paths, pin, backup := plain(v.PVC), plain(v.Node), screen.Plain.Sprintf("%d/%d", v.Paths, v.MaxPaths), plain(
			v.Pin,
		), screen.Text{}
		if v.PVC == "" {
			name = screen.Dim.Sprintf("(%s)", v.Name)
		}
		if v.Moving {
			paths.Value += ",moving"
		}
		if v.Paths < v.MaxPaths {
			paths.Style = screen.Bad
		}
		if v.Pin != v.Node {
			pin.Style = screen.Warn
		}
		if v.LastBackup != nil {
			backup = plain(age(v.LastBackup.Time))
		}
		if v.BackupOverdue {
			backup = screen.Bad.Sprintf("%s,overdue", cmp.Or(backup.Value, v1alpha1.Never))
		}
		table.Add(name, plain(size(v.SizeBytes)), node, paths, pin, backup, plain(v.Cluster), plain(v.Pool), plain(v.UUID))
	}
	return table
}
