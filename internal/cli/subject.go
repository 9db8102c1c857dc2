package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// kindWords are the prefixes that say what a name means, as in pvc/data-0.
var kindWords = withOperations(map[string][]string{
	"Node":                  {"worker", "node", "nodes"},
	"StorageNode":           {"storagenode", "storagenodes", "sn", "node"},
	"PersistentVolumeClaim": {"pvc", "persistentvolumeclaim", "persistentvolumeclaims"},
	"VolumeMigration":       {"volumemigration", "volumemigrations", "vmig", "op"},
	"StorageBackup":         {"storagebackup", "storagebackups", "backup", "op"},
	"BackupRestore":         {"backuprestore", "backuprestores", "br", "op"},
})

func withOperations(words map[string][]string) map[string][]string {
	for _, kind := range kinds.All {
		words[kind.Name] = slices.Concat(kind.Aliases, []string{"op"})
	}
	return words
}

// directory holds everything that why, cancel and override can be about.
type directory struct {
	*session
	clusters []v1alpha1.StorageCluster
	nodes    []kube.Node
	// work is keyed by namespace.
	work map[string]kube.Work
	// entries bear only a name, except for operations and storage nodes.
	entries []client.Object
}

// directory leaves out the workers, PVCs and backups that the caller may not list.
func (s *session) directory(ctx context.Context, withPVCs bool) (*directory, error) {
	d := &directory{session: s, work: map[string]kube.Work{}}
	var err error
	if d.clusters, err = s.AllClusters(ctx); err != nil {
		return nil, err
	}
	if d.nodes, err = s.Nodes(ctx, d.clusters); err != nil {
		return nil, err
	}
	for _, namespace := range kube.Namespaces(d.clusters) {
		if d.work[namespace], err = s.Work(ctx, namespace); err != nil {
			return nil, err
		}
		if s.Namespace == "" || s.Namespace == namespace {
			d.entries = append(d.entries, d.work[namespace].Objects()...)
		}
	}
	workers, err := s.Workers(ctx, d.nodes)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	for _, worker := range workers {
		d.entries = append(d.entries, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: worker}})
	}
	listed := []client.Object{&v1alpha1.StorageBackup{}, &v1alpha1.BackupRestore{}}
	if withPVCs {
		listed = append(listed, &corev1.PersistentVolumeClaim{})
	}
	for _, kind := range listed {
		keys, err := s.Names(ctx, kind)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		for _, key := range keys {
			entry := kind.DeepCopyObject().(client.Object)
			entry.SetNamespace(key.Namespace)
			entry.SetName(key.Name)
			d.entries = append(d.entries, entry)
		}
	}
	return d, nil
}

// find returns what [KIND/][NAMESPACE/]NAME means. A worker's name means the worker, not its node.
func (d *directory) find(what, typed string) (client.Object, error) {
	name, wanted := typed, func(string) bool { return true }
	if word, rest, ok := strings.Cut(typed, "/"); ok {
		word, _, _ = strings.Cut(strings.ToLower(word), ".")
		for _, words := range kindWords {
			if slices.Contains(words, word) {
				name, wanted = rest, func(kind string) bool { return slices.Contains(kindWords[kind], word) }
			}
		}
	}
	var matches []client.Object
	var known []string
	for _, entry := range d.entries {
		if !wanted(d.Kind(entry).Kind) {
			continue
		}
		_, worker := entry.(*corev1.Node)
		known = append(known, d.spell(entry))
		namesWorker := worker && len(kube.MatchWorkers([]string{entry.GetName()}, name)) > 0
		if entry.GetName() == name || client.ObjectKeyFromObject(entry).String() == name || namesWorker {
			matches = append(matches, entry)
		}
	}
	if len(matches) == 0 && wanted("StorageNode") {
		for _, node := range kube.MatchNodes(d.nodes, name) {
			matches = append(matches, node.StorageNode)
		}
		if !wanted("Node") {
			for _, node := range d.nodes {
				known = append(known, d.spell(node.StorageNode))
			}
		}
	}
	// As in kubectl, a name at home hides its namesakes elsewhere.
	if slices.ContainsFunc(matches, func(m client.Object) bool { return m.GetNamespace() == d.Home }) {
		matches = slices.DeleteFunc(matches, func(m client.Object) bool { return m.GetNamespace() != d.Home && m.GetNamespace() != "" })
	}
	switch len(matches) {
	case 0:
		return nil, kube.Unknown(what, name, known)
	case 1:
		return matches[0], nil
	}
	known = nil
	for _, match := range matches {
		known = append(known, d.spell(match))
	}
	return nil, kube.Ambiguous("thing", typed, known)
}

// spell returns a name that means nothing else.
func (d *directory) spell(obj client.Object) string {
	word := kindWords[d.Kind(obj).Kind][0]
	switch obj.(type) {
	case *corev1.Node, *v1alpha1.StorageNode:
		return word + "/" + obj.GetName()
	}
	return fmt.Sprintf("%s/%s", word, client.ObjectKeyFromObject(obj))
}

// read is find, and also reads the object. A worker that is gone keeps only its name.
func (d *directory) read(ctx context.Context, what, name string) (client.Object, error) {
	obj, err := d.find(what, name)
	if err != nil || obj.GetUID() != "" {
		return obj, err
	}
	err = d.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	if _, worker := obj.(*corev1.Node); worker {
		err = client.IgnoreNotFound(err)
	}
	return obj, err
}
