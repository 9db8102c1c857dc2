package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const unfinishedIndex = "unfinished"

// Unfinished is the option that keeps finished operations and VolumeMigrations out of a list, however many there are. It works on
// the operator's cache and on a LiveReader.
var Unfinished = client.MatchingFields{unfinishedIndex: "true"}

var finalPhases = []string{
	string(v1alpha1.OpsSucceeded), string(v1alpha1.OpsFailed), string(v1alpha1.MigrationCompleted), string(v1alpha1.MigrationAborted),
}

func finished(obj runtime.Object) bool {
	if op, ok := obj.(Operation); ok {
		return op.Ops().Phase.Final()
	}
	m, ok := obj.(*v1alpha1.VolumeMigration)
	return ok && m.Status.Phase.Final()
}

// Index adds the cache index behind Unfinished.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	index := func(obj client.Object) []string { return []string{strconv.FormatBool(!finished(obj))} }
	errs := []error{indexer.IndexField(ctx, &v1alpha1.VolumeMigration{}, unfinishedIndex, index)}
	for _, kind := range All {
		errs = append(errs, indexer.IndexField(ctx, kind.New(), unfinishedIndex, index))
	}
	return errors.Join(errs...)
}

// LiveReader reads from the API server, and understands Unfinished.
type LiveReader struct{ client.Reader }

// List has the API server select by phase. Kubernetes 1.30 cannot do that for custom resources, so there all are fetched.
func (r LiveReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	merged := (&client.ListOptions{}).ApplyOptions(options)
	if merged.FieldSelector == nil || merged.FieldSelector.String() != fields.Set(Unfinished).String() {
		return r.Reader.List(ctx, list, options...)
	}
	var terms []fields.Selector
	for _, phase := range finalPhases {
		terms = append(terms, fields.OneTermNotEqualSelector("status.phase", phase))
	}
	merged.FieldSelector = fields.AndSelectors(terms...)
	if err := r.Reader.List(ctx, list, merged); !apierrors.IsBadRequest(err) {
		return err
	}
	merged.FieldSelector, merged.Raw = nil, nil
	if err := r.Reader.List(ctx, list, merged); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	return meta.SetList(list, slices.DeleteFunc(items, finished))
}

// ListMigrations lists a namespace's unfinished VolumeMigrations, and all that the option selects.
func ListMigrations(
	ctx context.Context, from client.Reader, namespace string, finishedToo client.ListOption,
) ([]v1alpha1.VolumeMigration, error) {
	var unfinished, selected v1alpha1.VolumeMigrationList
	var lists errgroup.Group
	lists.Go(func() error { return from.List(ctx, &unfinished, client.InNamespace(namespace), Unfinished) })
	lists.Go(func() error { return from.List(ctx, &selected, client.InNamespace(namespace), finishedToo) })
	if err := lists.Wait(); err != nil {
		return nil, fmt.Errorf("listing volume migrations: %w", err)
	}
	names := sets.New[string]()
	for i := range selected.Items {
		names.Insert(selected.Items[i].Name)
	}
	others := slices.DeleteFunc(unfinished.Items, func(m v1alpha1.VolumeMigration) bool { return names.Has(m.Name) })
	return append(selected.Items, others...), nil
}
