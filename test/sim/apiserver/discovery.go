package apiserver

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsDiscovery reports whether a path is that of a discovery document.
func IsDiscovery(path string) bool { return discovery()[path] != nil }

// Mapper knows the kinds that every Server serves. It spares clients the discovery.
var Mapper = sync.OnceValue(func() meta.RESTMapper {
	var versions []schema.GroupVersion
	for _, r := range resources() {
		if !slices.Contains(versions, r.GroupVersion()) {
			versions = append(versions, r.GroupVersion())
		}
	}
	mapper := meta.NewDefaultRESTMapper(versions)
	for _, r := range resources() {
		scope, version := meta.RESTScopeRoot, r.GroupVersion()
		if r.namespaced {
			scope = meta.RESTScopeNamespace
		}
		mapper.AddSpecific(r.GroupVersionKind, version.WithResource(r.plural), version.WithResource(strings.ToLower(r.Kind)), scope)
	}
	return mapper
})

func serveDiscovery(w http.ResponseWriter, path string) bool {
	document := discovery()[path]
	if document != nil {
		_, _ = w.Write(document)
	}
	return document != nil
}

// discovery holds the documents by their path.
var discovery = sync.OnceValue(func() map[string][]byte {
	lists, groups := map[string]*metav1.APIResourceList{}, metav1.APIGroupList{}
	for _, r := range resources() {
		groupVersion := r.GroupVersion().String()
		path := "/apis/" + groupVersion
		if r.Group == "" {
			path = "/api/v1"
		}
		if lists[path] == nil {
			lists[path] = &metav1.APIResourceList{GroupVersion: groupVersion}
			if version := (metav1.GroupVersionForDiscovery{GroupVersion: groupVersion, Version: r.Version}); r.Group != "" {
				groups.Groups = append(groups.Groups, metav1.APIGroup{
					Name: r.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
				})
			}
		}
		lists[path].APIResources = append(lists[path].APIResources, metav1.APIResource{
			Name: r.plural, SingularName: strings.ToLower(r.Kind), ShortNames: r.shortNames, Kind: r.Kind, Namespaced: r.namespaced,
			Verbs: metav1.Verbs{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
		})
	}
	documents := map[string][]byte{"/api": encode(metav1.APIVersions{Versions: []string{"v1"}}), "/apis": encode(groups)}
	for path, list := range lists {
		documents[path] = encode(list)
	}
	return documents
})
