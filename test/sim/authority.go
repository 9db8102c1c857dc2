package sim

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// addAuthority gives the webhook configurations a CA bundle, as whoever issues their certificate would. The simulated network has no
// TLS, so only the plugin reads it. It is the same in every run, and valid from the start of virtual time.
func addAuthority(objects []*unstructured.Unstructured) error {
	key, from := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: from, NotAfter: from.AddDate(10, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	for _, object := range objects {
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			if err := unstructured.SetNestedField(fields, bundle, "clientConfig", "caBundle"); err != nil {
				return err
			}
		}
	}
	return nil
}
