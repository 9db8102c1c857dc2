package simplyblock

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	serviceName = "simplyblock-webappapi"
	servicePort = "5000"
)

// Config says how to reach a control plane.
type Config struct {
	// BaseURL overrides the address of the control plane's Service.
	BaseURL string
	// Namespace is where that Service lives.
	Namespace string
	// Token wins over TokenFile.
	Token storage.Secret
	// TokenFile is read for every call, since Kubernetes rotates it.
	TokenFile string
	// TLS switches the default address to https. MutualTLS adds a client certificate.
	TLS, MutualTLS bool
	// TLSDir holds ca.crt, tls.crt and tls.key. They are read for every new connection.
	TLSDir  string
	Timeout time.Duration
	// Transport, if set, carries all calls in place of the network. The TLS files are then not read.
	Transport http.RoundTripper
	// CommandLine is for what the REST API cannot do.
	CommandLine CommandLine
	// Report, if set, is told of every call.
	Report func(Outcome)

	// connectTLS means that SB_TLS_CONNECT asks for TLS, whatever SB_TLS_SERVE says.
	connectTLS bool
}

// ReadEnv fills the config from the variables that simplyblock's chart sets.
func (c *Config) ReadEnv(getenv func(string) string) error {
	c.BaseURL = getenv("SIMPLYBLOCK_WEBAPI_BASE_URL")
	c.Token = storage.Secret(strings.TrimSpace(getenv("SIMPLYBLOCK_TOKEN")))
	if serve := getenv("SB_TLS_SERVE"); serve != "" {
		on, err := strconv.ParseBool(serve)
		if err != nil {
			return fmt.Errorf("SB_TLS_SERVE is %q; set it to true or false", serve)
		}
		c.TLS = on
	}
	switch connect := strings.ToLower(getenv("SB_TLS_CONNECT")); connect {
	case "", "disabled":
	case "anonymous":
		c.connectTLS = true
	case "authenticated":
		c.connectTLS, c.MutualTLS = true, true
	default:
		return fmt.Errorf("SB_TLS_CONNECT is %q; set it to disabled, anonymous or authenticated", connect)
	}
	return nil
}

// wantsTLS reports whether any setting says that the control plane speaks TLS.
func (c *Config) wantsTLS() bool { return c.TLS || c.MutualTLS || c.connectTLS }

func (c *Config) endpoint() (string, error) {
	if c.BaseURL == "" {
		scheme := "http"
		if c.wantsTLS() {
			scheme = "https"
		}
		return scheme + "://" + net.JoinHostPort(serviceName, servicePort), nil
	}
	base, err := url.Parse(c.BaseURL)
	if err != nil || base.Host == "" || base.User != nil || !slices.Contains([]string{"http", "https"}, base.Scheme) {
		return "", fmt.Errorf("SIMPLYBLOCK_WEBAPI_BASE_URL is not a plain http(s) URL; write it like http://%s:%s", serviceName,
			servicePort)
	}
	if base.Scheme == "http" && c.wantsTLS() {
		return "", errors.New("SIMPLYBLOCK_WEBAPI_BASE_URL starts with http://, which would send the admin token " +
			"in clear text although SB_TLS_SERVE or SB_TLS_CONNECT is set; use https://")
	}
	return strings.TrimRight(c.BaseURL, "/"), nil
}

func (c *Config) token() (string, error) {
	if c.Token != "" {
		return string(c.Token), nil
	}
	token, err := os.ReadFile(c.TokenFile)
	if err != nil {
		return "", fmt.Errorf("reading the service-account token (outside a pod, set SIMPLYBLOCK_TOKEN): %w", err)
	}
	return strings.TrimSpace(string(token)), nil
}

func (c *Config) transport() (http.RoundTripper, error) {
	if c.Transport != nil {
		return c.Transport, nil
	}
	if c.TLS {
		// Missing files should stop the start, not the first call.
		if _, err := c.tlsConfig(serviceName); err != nil {
			return nil, err
		}
	}
	return &http.Transport{
		MaxIdleConnsPerHost: 32,
		// The backend's server drops idle connections after 5 s, which would lose a POST in flight.
		IdleConnTimeout: 4 * time.Second,
		DialContext:     c.dialPlain,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			config, err := c.tlsConfig(host)
			if err != nil {
				return nil, err
			}
			return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: c.Timeout}, Config: config}).DialContext(ctx, network, address)
		},
	}, nil
}

func (c *Config) tlsConfig(host string) (*tls.Config, error) {
	if host == serviceName {
		// OpenShift's serving certificates carry only the long names.
		host += "." + c.Namespace + ".svc"
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: host}

	caFile := filepath.Join(c.TLSDir, "ca.crt")
	switch ca, err := os.ReadFile(caFile); {
	case os.IsNotExist(err) && !c.TLS:
		// An https address outside simplyblock's TLS setup is checked against the system's roots.
	case err != nil:
		return nil, fmt.Errorf("reading the control plane's CA: %w", err)
	default:
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
	}
	if c.MutualTLS {
		pair, err := tls.LoadX509KeyPair(filepath.Join(c.TLSDir, "tls.crt"), filepath.Join(c.TLSDir, "tls.key"))
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
