package prose_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/prose"
)

func TestNamesSortByTheirNumbers(t *testing.T) {
	names := []string{"w-100", "w-11.b", "w-2", "w-11.a", "w-10", "v-3"}
	slices.SortFunc(names, prose.CompareNames)
	assert.Equal(t, []string{"v-3", "w-2", "w-10", "w-11.a", "w-11.b", "w-100"}, names)
}

func TestLongListsAreCut(t *testing.T) {
	assert.Equal(t, "a, b", prose.List([]string{"b", "a", "b"}))
	assert.Equal(t, "b; a", prose.Join([]string{"b", "a"}, "; "))
	assert.Equal(t, "a, b, c, d, e, f, g, h, i, j, and 2 more", prose.List(strings.Split("abcdefghijkl", "")))
}
