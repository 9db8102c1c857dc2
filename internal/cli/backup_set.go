package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

func (p *plugin) createSetCommand() *cobra.Command {
	var a acting
	command := &cobra.Command{
		Use: "create-set POLICY", Short: "Back up all PVCs of a policy now, as of one moment",
		Example: "  kubectl ballast backup create-set crm/db",
		Args:    between(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.runs(func(ctx context.Context, s *session, args []string) error {
			var policy v1alpha1.BackupPolicy
			if err := s.Find(ctx, "BackupPolicy", s.InHome(args[0]), &policy); err != nil {
				return err
			}
			return a.create(ctx, s, &v1alpha1.BackupSet{
				ObjectMeta: a.meta(policy.Namespace, "set", policy.Name),
				Spec:       v1alpha1.BackupSetSpec{ClusterName: policy.Spec.ClusterName, PolicyName: policy.Name},
			})
		}),
	}
	a.bindCreating(command)
	return command
}

type restoreSetOptions struct {
	restoreOptions
	suffix string
}

func (p *plugin) restoreSetCommand() *cobra.Command {
	var o restoreSetOptions
	command := &cobra.Command{
		Use: "restore-set SET", Short: "Restore all PVCs of one run, under their old names",
		Long: "Restore all PVCs of one BackupSet, under their old names and in their old\n" +
			"namespace. Name a BackupPolicy instead of a SET to restore its newest good one.",
		Example: "  kubectl ballast backup restore-set crm/db",
		Args:    between(1, 1), ValidArgsFunction: cobra.NoFileCompletions, RunE: p.runs(o.run),
	}
	o.bind(command)
	command.Flags().StringVar(&o.suffix, "suffix", "", "add this to each PVC's name, as in --suffix=-old")
	command.Flags().StringVar(&o.pool, "pool", "", "pool of the new volumes, which gives the PVCs their class (default: the backups')")
	return command
}

// run checks all PVCs before it restores any, so that a refusal leaves no half of an application.
func (o *restoreSetOptions) run(ctx context.Context, s *session, args []string) error {
	backups, err := s.backups(ctx)
	if err != nil {
		return err
	}
	members, err := chooseSet(backups, s.InHome(args[0]))
	if err != nil {
		return err
	}
	restores := make([]*v1alpha1.BackupRestore, len(members))
	for i := range members {
		target := sourceOf(members[i])
		target.Name += o.suffix
		if restores[i], err = o.request(ctx, s, &members[i], target); err != nil {
			return fmt.Errorf("%w, with --suffix", err)
		}
		s.warnOfNamesake(backups, &members[i])
	}
	set, consistency := members[0].Status.Set, "not frozen, so they need not be consistent with each other"
	if set.Consistent {
		consistency = "consistent"
	}
	o.log(s).Printf("Set %s: %s from %s ago, %s.", set.Name, count(len(members), "snapshot"), age(takenAt(members[0])), consistency)
	if set.Caveat != "" {
		s.warn("the set may not restore the application: %s", set.Caveat)
	}
	if err := o.ensureNamespace(ctx, s, restores[0]); err != nil {
		return err
	}
	for _, restore := range restores {
		if err := o.submit(ctx, s, restore); err != nil {
			return err
		}
	}
	var failures []error
	for i := 0; i < len(restores) && ctx.Err() == nil; i++ {
		if i > 0 && o.value == "yaml" {
			fmt.Fprintln(s.out.Out, "---")
		}
		failures = append(failures, o.conclude(ctx, s, restores[i]))
	}
	return errors.Join(failures...)
}

// chooseSet returns the backups of the set with that namespace/name, or else of the newest good set of the policy with it. It goes
// by the backups alone, since the set, the policy and their namespace may be gone.
func chooseSet(backups []v1alpha1.StorageBackup, name string) ([]v1alpha1.StorageBackup, error) {
	sets := map[types.UID][]v1alpha1.StorageBackup{}
	var known []string
	for _, backup := range backups {
		set, in := backup.Status.Set, sourceOf(backup).Namespace+"/"
		if set == nil || backup.DeletionTimestamp != nil {
			continue
		}
		known = append(known, in+set.PolicyName)
		repeated := slices.ContainsFunc(sets[set.UID], func(b v1alpha1.StorageBackup) bool { return sourceOf(b) == sourceOf(backup) })
		if (name == in+set.Name || name == in+set.PolicyName) && !repeated {
			sets[set.UID] = append(sets[set.UID], backup)
		}
	}
	if len(sets) == 0 {
		return nil, kube.Unknown("set, or policy with sets,", name, known)
	}
	newestFirst := slices.SortedFunc(
		maps.Values(sets),
		func(a, b []v1alpha1.StorageBackup) int { return takenAt(b[0]).Compare(takenAt(a[0])) },
	)
	var flawed []string
	var caveat string
	for _, members := range newestFirst {
		if !v1alpha1.WholeSet(members) {
			continue
		}
		set := members[0].Status.Set
		if set.Caveat == "" || path.Base(name) == set.Name {
			return members, nil
		}
		flawed, caveat = append(flawed, path.Dir(name)+"/"+set.Name), cmp.Or(caveat, set.Caveat)
	}
	if len(flawed) > 0 {
		return nil, &kube.NameError{
			Problem: fmt.Sprintf("no set of %s is good (the newest: %s); to restore one all the same, name it", name, caveat), Candidates: flawed,
		}
	}
	return nil, fmt.Errorf("no set of %s has good backups of all its PVCs from one moment; see `kubectl ballast backup list`, "+
		"and restore them one by one", name)
}
