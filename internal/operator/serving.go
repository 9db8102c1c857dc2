package operator

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/pflag"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/ballast-storage/ballast/internal/metrics/auth"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
)

// endpoint is a server's address and the files of its certificate, which are read again when they change.
type endpoint struct{ address, certDir, certName, keyName string }

// servingOptions have the flags of simplyblock's operator.
type servingOptions struct {
	metrics, webhooks    endpoint
	secureMetrics, http2 bool
}

func (o *servingOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.metrics.address, "metrics-bind-address", "0", "address of /metrics, or 0 for none")
	flags.BoolVar(&o.secureMetrics, "metrics-secure", true, "serve /metrics over HTTPS, to those whom Kubernetes allows to get it")
	flags.StringVar(&o.metrics.certDir, "metrics-cert-path", "", "folder with the certificate of /metrics (default: a self-signed one)")
	flags.StringVar(&o.metrics.certName, "metrics-cert-name", "tls.crt", "the certificate's file in that folder")
	flags.StringVar(&o.metrics.keyName, "metrics-cert-key", "tls.key", "the key's file in that folder")
	flags.StringVar(&o.webhooks.address, "webhook-bind-address", ":9443", "address of the admission webhooks")
	flags.StringVar(
		&o.webhooks.certDir,
		"webhook-cert-path",
		"",
		"folder with the webhooks' certificate (default: the operator issues and renews one)",
	)
	flags.StringVar(&o.webhooks.certName, "webhook-cert-name", "tls.crt", "the certificate's file in that folder")
	flags.StringVar(&o.webhooks.keyName, "webhook-cert-key", "tls.key", "the key's file in that folder")
	flags.BoolVar(&o.http2, "enable-http2", false, "offer HTTP/2 for the webhooks and /metrics")
}

func (o *servingOptions) protocols(config *tls.Config) {
	if !o.http2 {
		config.NextProtos = []string{"http/1.1"}
	}
}

func (o *servingOptions) metricsOptions() (metricsserver.Options, error) {
	m := o.metrics
	options := metricsserver.Options{
		BindAddress: m.address, SecureServing: o.secureMetrics, CertDir: m.certDir, CertName: m.certName, KeyName: m.keyName,
		TLSOpts: []func(*tls.Config){o.protocols},
	}
	if o.secureMetrics {
		options.FilterProvider = auth.Filter
	}
	// The server would fall back on a self-signed certificate without a word.
	for _, name := range []string{m.certName, m.keyName} {
		if _, err := os.Stat(filepath.Join(m.certDir, name)); m.certDir != "" && err != nil {
			return options, fmt.Errorf("--metrics-cert-path lacks a file; mount it, or leave the flag out: %w", err)
		}
	}
	return options, nil
}

// webhookServer takes its certificate from the keeper unless it is given a folder.
func (o *servingOptions) webhookServer(keeper *cert.Keeper) (webhook.Server, error) {
	w := o.webhooks
	host, portText, splitErr := net.SplitHostPort(w.address)
	port, portErr := strconv.Atoi(portText)
	if splitErr != nil || portErr != nil {
		return nil, fmt.Errorf("--webhook-bind-address is %q; write it as [host]:port", w.address)
	}
	settings := []func(*tls.Config){o.protocols}
	if w.certDir == "" {
		settings = append(settings, func(config *tls.Config) { config.GetCertificate = keeper.Certificate })
	}
	return webhook.NewServer(
		webhook.Options{Host: host, Port: port, CertDir: w.certDir, CertName: w.certName, KeyName: w.keyName, TLSOpts: settings},
	), nil
}

func (o *servingOptions) runKeeper(manager ctrl.Manager, keeper *cert.Keeper) (err error) {
	if o.webhooks.certDir != "" {
		return nil
	}
	keeper.Clock = clock.RealClock{}
	keeper.Client, err = client.New(manager.GetConfig(), client.Options{
		HTTPClient: manager.GetHTTPClient(), Scheme: manager.GetScheme(), Mapper: manager.GetRESTMapper(),
	})
	return errors.Join(err, manager.Add(keeper), manager.AddReadyzCheck("certificate", keeper.Ready))
}
