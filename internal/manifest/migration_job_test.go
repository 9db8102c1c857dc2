package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ballast-storage/ballast/internal/manifest"
)

func TestAPathJobHasAValidNameOnAnyWorker(t *testing.T) {
	actions := []manifest.PathAction{manifest.ValidatePaths, manifest.ReleasePaths, manifest.ConnectPaths, manifest.PreconnectPaths}
	for _, action := range actions {
		job := manifest.PathJob{Action: action, Subject: "7b9a41c6-2e0d-4c7f-8a35-d6c1e2f40b97", Worker: strings.Repeat("w", 63) + ".example.com"}
		assert.Empty(t, validation.IsDNS1123Label(job.Name()), action)
	}
}
