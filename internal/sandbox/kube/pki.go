package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/ballast-storage/ballast/internal/sandbox/local"
)

// Lifetime is how long the sandbox's certificates and tokens are valid.
const Lifetime = 365 * 24 * time.Hour

// PKI is one sandbox's certificate authority, and the loopback certificate that its servers share.
type PKI struct {
	// Dir holds ca.crt, tls.crt and tls.key.
	Dir string
	// CA is the authority's certificate in PEM.
	CA      []byte
	serving tls.Certificate
	roots   *x509.CertPool
}

// ServerConfig returns TLS settings for a loopback server.
func (p *PKI) ServerConfig(clientAuth tls.ClientAuthType) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{p.serving}, ClientAuth: clientAuth, ClientCAs: p.roots, MinVersion: tls.VersionTLS12,
	}
}

func (p *PKI) file(name string) string { return filepath.Join(p.Dir, name) }

func newPKI(dir string) (*PKI, error) {
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "ballast-sandbox-ca"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	serving, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "ballast-sandbox"},
		IPAddresses: []net.IP{net.ParseIP(local.Host), net.ParseIP(ServiceIP)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &ca)
	if err != nil {
		return nil, err
	}
	servingKey, servingErr := keyutil.MarshalPrivateKeyToPEM(serving.PrivateKey)
	tokenKey, tokenErr := keyutil.MakeEllipticPrivateKeyPEM()
	p := &PKI{Dir: dir, CA: encode(ca), serving: serving, roots: x509.NewCertPool()}
	p.roots.AddCert(ca.Leaf)
	return p, errors.Join(
		servingErr, tokenErr,
		os.MkdirAll(dir, 0o700),
		os.WriteFile(p.file("ca.crt"), p.CA, 0o600),
		os.WriteFile(p.file("tls.crt"), encode(serving), 0o600),
		os.WriteFile(p.file("tls.key"), servingKey, 0o600),
		os.WriteFile(p.file("tokens.key"), tokenKey, 0o600),
	)
}

// issue signs template with issuer, or with its own key if issuer is nil.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("generate a key: %w", err)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(Lifetime)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("sign a certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func encode(cert tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Leaf.Raw})
}
