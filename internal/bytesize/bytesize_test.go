package bytesize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/bytesize"
)

func TestSizesMeanWhatPeopleMeant(t *testing.T) {
	for text, want := range map[string]int64{
		"": 0, "0": 0, "0T": 0, "4096": 4096, "12B": 12,
		"10T": 10e12, "1.5T": 1.5e12, ".5T": 5e11, "10g": 10e9, "10 TB": 10e12, " 10tb\n": 10e12,
		"500GiB": 500 << 30, "500gi": 500 << 30, "1.5Ti": 3 << 39, "010G": 10e9, "1.1G": 1.1e9,
	} {
		got, err := bytesize.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestBadSizesAreNeverUnlimited(t *testing.T) {
	for _, text := range []string{"ten", "T", "-1T", "1,5T", "10X", "10 T B", "0.5", "1e3", "9EiB", "10iB", "1.2.3G"} {
		_, err := bytesize.Parse(text)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", text))
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5T")
	f.Add("0.0001k")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := bytesize.Parse(text)
		if err == nil && strings.ContainsAny(text, "123456789") {
			assert.Positive(t, size)
		}
	})
}
