package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	maxCandidates = 10
	// minPrefix keeps a 2 that is meant as worker-2 from naming the node whose UUID begins so.
	minPrefix = 4
)

// NameError is a name that fits nothing, or too much.
type NameError struct {
	Problem    string
	Candidates []string

	ambiguous bool
}

func (e *NameError) Error() string {
	if len(e.Candidates) == 0 {
		return e.Problem
	}
	return e.Problem + ":\n  " + prose.Join(e.Candidates, "\n  ")
}

// Unknown is the error for a name that is none of the known ones. It lists the closest first.
func Unknown(what, name string, known []string) error {
	if len(known) == 0 {
		return &NameError{Problem: fmt.Sprintf("no %s is named %q, and there are none", what, name)}
	}
	distances := make(map[string]int, len(known))
	for _, candidate := range known {
		distances[candidate] = distance(name, candidate)
	}
	known = slices.Compact(slices.SortedFunc(slices.Values(known), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], prose.CompareNames(a, b))
	}))
	return &NameError{
		Problem:    fmt.Sprintf("no %s is named %q; the closest are", what, name),
		Candidates: known[:min(len(known), maxCandidates)],
	}
}

// IsUnknown reports whether the error is about a name that fits nothing.
func IsUnknown(err error) bool {
	name, ok := errors.AsType[*NameError](err)
	return ok && !name.ambiguous
}

// Ambiguous is the error for a name that fits several things.
func Ambiguous(what, name string, candidates []string) error {
	return &NameError{Problem: fmt.Sprintf("%q fits more than one %s; name one of", name, what), Candidates: candidates, ambiguous: true}
}

// distance goes by the part of the candidate that is closest, such as a host without its domain.
func distance(name, candidate string) int {
	name, candidate = strings.ToLower(name), strings.ToLower(candidate)
	least := len(name) + len(candidate)
	for word := range strings.FieldsSeq(candidate) {
		for _, part := range append(strings.Split(word, "/"), word) {
			least = min(least, levenshtein.ComputeDistance(name, part), levenshtein.ComputeDistance(name, manifest.ShortHost(part)))
		}
	}
	return least
}

// firstMatches returns what the first rule that matches anything matches.
func firstMatches[T any](items []T, rules ...func(T) bool) []T {
	for _, rule := range rules {
		if matches := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !rule(item) }); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// MatchNodes returns the nodes that a name can mean: by resource, worker, or a prefix of the UUID.
func MatchNodes(nodes []Node, name string) []Node {
	name = strings.ToLower(name)
	worker, prefix, both := strings.Cut(name, "/")
	matches := firstMatches(nodes,
		func(n Node) bool { return n.Name == name },
		func(n Node) bool { return n.Spec.WorkerNode == name },
		func(n Node) bool { return manifest.ShortHost(n.Spec.WorkerNode) == name },
		func(n Node) bool { return len(name) >= minPrefix && strings.HasPrefix(n.Status.UUID, name) },
		func(n Node) bool {
			onWorker := n.Spec.WorkerNode == worker || manifest.ShortHost(n.Spec.WorkerNode) == worker
			return both && onWorker && strings.HasPrefix(n.Status.UUID, prefix)
		},
	)
	return firstMatches(matches, func(n Node) bool { return !topology.Retired(n.StorageNode) }, func(Node) bool { return true })
}

// FindNode returns the one node that a name means.
func FindNode(nodes []Node, name string) (Node, error) {
	switch matches := MatchNodes(nodes, name); len(matches) {
	case 0:
		near := firstMatches(nodes, func(n Node) bool { return strings.HasPrefix(n.Status.UUID, strings.ToLower(name)) })
		if len(near) > 0 {
			return Node{}, &NameError{
				Problem:    fmt.Sprintf("%q is too short for a UUID; give %d characters or more of one of", name, minPrefix),
				Candidates: describe(near),
			}
		}
		return Node{}, Unknown("storage node", name, describe(nodes))
	case 1:
		return matches[0], nil
	default:
		return Node{}, Ambiguous("storage node", name, describe(matches))
	}
}

func describe(nodes []Node) []string {
	lines := make([]string, len(nodes))
	for i, n := range nodes {
		lines[i] = fmt.Sprintf("%s  %-8.8s  %s", n.Spec.WorkerNode, cmp.Or(n.Status.UUID, "-"), n.Name)
	}
	return lines
}

// MatchWorkers returns the workers that a name can mean, with or without its domain.
func MatchWorkers(workers []string, name string) []string {
	name = strings.ToLower(name)
	return firstMatches(workers, func(w string) bool { return w == name }, func(w string) bool { return manifest.ShortHost(w) == name })
}

// FindWorker returns the one worker that a name means.
func FindWorker(workers []string, name string) (string, error) {
	switch matches := MatchWorkers(workers, strings.TrimPrefix(name, "node/")); len(matches) {
	case 0:
		return "", Unknown("worker", name, workers)
	case 1:
		return matches[0], nil
	default:
		return "", Ambiguous("worker", name, matches)
	}
}

// Workers returns the names of all Kubernetes nodes, and of the storage nodes' workers that are gone.
func (c *Client) Workers(ctx context.Context, nodes []Node) ([]string, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	if err := c.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing workers: %w", err)
	}
	var names []string
	for _, worker := range list.Items {
		names = append(names, worker.Name)
	}
	for _, node := range nodes {
		if !topology.Retired(node.StorageNode) {
			names = append(names, node.Spec.WorkerNode)
		}
	}
	slices.SortFunc(names, prose.CompareNames)
	return slices.Compact(names), nil
}
