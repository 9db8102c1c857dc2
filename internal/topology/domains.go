package topology

import (
	"math"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Domains holds the hosts of each failure domain.
type Domains map[int]sets.Set[string]

// Spread sorts the hosts of the nodes into their failure domains.
func Spread(nodes []storage.Node) Domains {
	domains := Domains{}
	for _, node := range nodes {
		if domains[node.Domain] == nil {
			domains[node.Domain] = sets.New[string]()
		}
		domains[node.Domain].Insert(node.Host)
	}
	return domains
}

// Skew is how many more hosts the largest domain has than the smallest.
func (d Domains) Skew() int {
	fewest, most := math.MaxInt, 0
	for _, hosts := range d {
		fewest, most = min(fewest, hosts.Len()), max(most, hosts.Len())
	}
	return max(most-fewest, 0)
}
