package backend

import (
	"cmp"
	"slices"
	"strings"
)

// offers reports whether the cluster was made with that transport. For the cluster and for the
// caller alike, none means TCP.
func (c *cluster) offers(fabric string) bool {
	return slices.ContainsFunc(strings.Split(cmp.Or(c.Fabric, "tcp"), ","), func(offered string) bool {
		return strings.EqualFold(strings.TrimSpace(offered), cmp.Or(fabric, "tcp"))
	})
}
