package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestBirthplace(t *testing.T) {
	move := func(from, to string) storage.Migration {
		return storage.Migration{SourceID: from, TargetID: to, State: storage.MigrationDone}
	}
	for name, c := range map[string]struct {
		volume     storage.Volume
		migrations []storage.Migration
		want       string
	}{
		"never moved":             {storage.Volume{NodeID: "a"}, nil, "a"},
		"moved twice":             {storage.Volume{NodeID: "c"}, []storage.Migration{move("b", "c"), move("a", "b")}, "a"},
		"moved there and back":    {storage.Volume{NodeID: "a"}, []storage.Migration{move("a", "b"), move("b", "a")}, "a"},
		"a move that never ended": {storage.Volume{NodeID: "a"}, []storage.Migration{{SourceID: "b", TargetID: "a"}}, "a"},
		"shared and moved":        {storage.Volume{NodeID: "b", Shared: true}, []storage.Migration{move("a", "b")}, ""},
	} {
		assert.Equal(t, c.want, birthplace(c.volume, c.migrations), name)
	}
}
