package manual_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// published holds the snippets of the pages that simplyblock and Ondat publish, and that Ballast promises to honour.
type published struct {
	t        *testing.T
	snippets []*snippet
	// names maps the pages' names and UUIDs to those of the test's cluster.
	names map[string]string
}

func readPublished(t *testing.T) *published {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(prereq.Shared(t, "spec"), "*.txt"))
	require.NoError(t, err)
	p := &published{t: t, names: map[string]string{
		"clusterName: production": "clusterName: " + sandbox.ExampleCluster, "<namespace>": sandbox.Namespace,
		"storageoscluster -n storageos storageoscluster": "storagecluster -n simplyblock " + sandbox.ExampleCluster,
	}}
	for _, file := range files {
		p.snippets = append(p.snippets, readSnippets(t, file)...)
	}
	return p
}

// take returns the first unused snippet of a page that holds the text.
func (p *published) take(page, text string) string {
	p.t.Helper()
	i := slices.IndexFunc(p.snippets, func(s *snippet) bool { return !s.used && s.page == page+".txt" && strings.Contains(s.text, text) })
	require.GreaterOrEqual(p.t, i, 0, "%s has no further snippet with %q", page, text)
	return p.use(p.snippets[i])
}

// use marks a snippet as used, and returns it with the names substituted.
func (p *published) use(s *snippet) string {
	s.used = true
	substituted := s.text
	for theirs, ours := range p.names {
		substituted = strings.ReplaceAll(substituted, theirs, ours)
	}
	return substituted
}

// nodeSet returns a hook that replaces the example's set with the published one, which has three workers.
func (p *published) nodeSet() func(*v1alpha1.StorageNodeSet) {
	var set v1alpha1.StorageNodeSet
	require.NoError(p.t, yaml.UnmarshalStrict([]byte(p.take("operator", "kind: StorageNodeSet")), &set))
	return func(example *v1alpha1.StorageNodeSet) { *example = set }
}

func poolPath(volume harness.Volume) string {
	return "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool
}

// addStrayVolume creates a volume that has no PV, and returns its location.
func addStrayVolume(env *harness.Env, beside harness.Volume, node v1alpha1.StorageNode) string {
	stray := map[string]any{"name": "stray", "size": 1 << 30, "host_id": node.Status.UUID}
	return env.REST(http.MethodPost, poolPath(beside)+"/volumes/", stray, nil)
}
