package bundle_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/cli/bundle"
)

func TestRedactText(t *testing.T) {
	for text, want := range map[string]string{
		`Authorization: Bearer abc.def next`:         `Authorization: Bearer [redacted] next`,
		`{"cluster_secret":"a b","id":"kept"}`:       `{"cluster_secret":"[redacted]","id":"kept"}`,
		`"body":"{\"secret_access_key\":\"abc\"}"`:   `"body":"{\"secret_access_key\":\"[redacted]\"}"`,
		`SIMPLYBLOCK_TOKEN=abc --password abc -v`:    `SIMPLYBLOCK_TOKEN=[redacted] --password [redacted] -v`,
		`GET https://me:a@b@s3.example.com/?token=x`: `GET https://[redacted]s3.example.com/?token=[redacted]`,
		`connect DHHC-1:00:abc: eyJhbGciOiJS.abc.d`:  `connect [redacted] [redacted]`,
		"a -----BEGIN EC PRIVATE KEY-----\nabc\n":    `a [redacted]`,
		`secretName: tls, reading Secret backup`:     `secretName: tls, reading Secret backup`,
	} {
		assert.Equal(t, want, bundle.RedactText(text))
	}
}
