package simplyblock

import (
	"net/url"
	"strings"
)

const apiPrefix = "/api/v2"

// route is the address of one call. It keeps the template apart from the identifiers that fill it,
// so that metrics and logs can group calls by template.
type route struct {
	// template is the path below apiPrefix, with {} for each identifier.
	template string
	ids      []string
	query    url.Values
}

// clusterRoute returns a route below /clusters/.
func clusterRoute(template string, ids ...string) route {
	return route{template: "/clusters/" + template, ids: ids}
}

// withQuery returns the route with one query parameter.
func (r route) withQuery(name, value string) route {
	r.query = url.Values{name: {value}}
	return r
}

// name returns the template as metrics and logs show it.
func (r route) name() string { return strings.TrimSuffix(r.template, "/") }

// String returns the path and the query. Each identifier is escaped, so that it stays one segment.
func (r route) String() string {
	path := apiPrefix + r.template
	for _, id := range r.ids {
		path = strings.Replace(path, "{}", url.PathEscape(id), 1)
	}
	if len(r.query) > 0 {
		path += "?" + r.query.Encode()
	}
	return path
}
