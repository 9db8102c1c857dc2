package cert

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

const authoritiesKey = "ca.crt"

// bundle is the content of the Secret, in PEM.
type bundle struct{ certificate, key, authorities []byte }

func bundleOf(secret *corev1.Secret) bundle {
	return bundle{secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], secret.Data[authoritiesKey]}
}

func (b bundle) data() map[string][]byte {
	return map[string][]byte{corev1.TLSCertKey: b.certificate, corev1.TLSPrivateKeyKey: b.key, authoritiesKey: b.authorities}
}

func (b bundle) pair() (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair(b.certificate, b.key)
	return &pair, err
}

func (b bundle) trusts(pair *tls.Certificate, host string, now time.Time) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(b.authorities)
	_, err := pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	return err == nil
}

// fresh reports whether the certificate works, and has a third of its life left.
func (b bundle) fresh(host string, now time.Time) bool {
	pair, err := b.pair()
	if err != nil || !b.trusts(pair, host, now) {
		return false
	}
	return pair.Leaf.NotAfter.Sub(now) > pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore)/3
}

// renewed has a certificate for a year, from a new authority whose key is thrown away. Earlier
// authorities stay until they expire, since other replicas still serve their certificates.
func (b bundle) renewed(host string, now time.Time) (bundle, error) {
	chain, key, issueErr := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	issued, parseErr := certutil.ParseCertsPEM(chain)
	if err := errors.Join(issueErr, parseErr); err != nil {
		return bundle{}, fmt.Errorf("issuing a certificate: %w", err)
	}
	earlier, _ := certutil.ParseCertsPEM(b.authorities) // What cannot be read is dropped.
	earlier = slices.DeleteFunc(earlier, func(authority *x509.Certificate) bool { return now.After(authority.NotAfter) })
	authorities, err := certutil.EncodeCertificates(append(earlier, issued[len(issued)-1])...)
	return bundle{chain, key, authorities}, err
}
