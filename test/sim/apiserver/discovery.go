package apiserver

import (
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IsDiscovery reports whether a path is that of a discovery document.
func IsDiscovery(path string) bool { return discovery()[path] != nil }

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
