package zones

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRefusal(t *testing.T) {
	aligned := Layout{{"a", 0}, {"b", 1}, {"", 2}, {"", 0}}
	for name, c := range map[string]struct {
		layout  Layout
		place   Place
		refused bool
	}{
		"its own zone":                    {aligned, Place{"a", 0}, false},
		"a zone without storage":          {aligned, Place{"c", 0}, false},
		"an unknown zone":                 {aligned, Place{"", 1}, false},
		"the zone of another domain":      {aligned, Place{"b", 0}, true},
		"domains that are a zone's racks": {Layout{{"a", 0}, {"a", 1}}, Place{"a", 0}, false},
	} {
		assert.Equal(t, c.refused, c.layout.Refusal(c.place) != "", name)
	}
}

func TestEachZoneGetsOneDomainOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		layout := Layout{{Zone: "named", Domain: random.Int32N(3)}}
		for range 12 {
			zone := fmt.Sprint("zone-", random.IntN(5))
			place := Place{Zone: zone, Domain: layout.DomainOf(zone)}
			require.Empty(t, layout.Refusal(place))
			for _, other := range layout {
				require.Equal(t, other.Zone == zone, other.Domain == place.Domain, "%v in %v", place, layout)
			}
			layout = append(layout, place)
		}
	}
}
