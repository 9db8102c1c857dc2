package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/kube"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

const operatorAccount = "simplyblock-operator"

// launchOperator starts the operator with no more permissions than its service account has.
func (s *Sandbox) launchOperator(ctx context.Context) error {
	if s.options.NoOperator {
		return nil
	}
	kubeconfig, tokenFile := s.state("operator.kubeconfig"), s.state("operator.token")
	credentialsErr := s.writeOperatorCredentials(ctx, kubeconfig, tokenFile)
	backendURL, backendErr := s.operatorBackendURL()
	health, healthErr := s.reserveAddress()
	webhooks, webhooksErr := s.reserveAddress()
	if err := errors.Join(credentialsErr, backendErr, healthErr, webhooksErr); err != nil {
		return err
	}
	if err := s.installWebhooks(ctx, webhooks); err != nil {
		return err
	}
	args := []string{
		"--namespace=" + Namespace, "--token-file=" + tokenFile, "--health-probe-bind-address=" + health,
		"--webhook-bind-address=" + webhooks, "--webhook-cert-path=" + s.kube.PKI.Dir,
		"--check-endpoints=false", // A sandbox's S3 servers listen on loopback.
	}
	s.operator = &operator{
		readyURL: "http://" + health + "/readyz",
		spec: process.Spec{
			Path: s.options.Ballast,
			Args: slices.Concat(args, s.timing.operatorFlags, s.options.OperatorArgs),
			Env: append([]string{"KUBECONFIG=" + kubeconfig, "SIMPLYBLOCK_WEBAPI_BASE_URL=" + backendURL, worker.NoRaceDelay,
				"AWS_ENDPOINT_URL=" + s.EmbeddedS3.Endpoint}, s.options.OperatorEnv...),
			Log: filepath.Join(s.Dir, OperatorLog),
		},
	}
	s.onStop(func() { _ = s.changeOperator((*operator).close) })
	return s.StartOperator()
}

func (s *Sandbox) reserveAddress() (string, error) {
	port, err := local.ReservePort()
	if err != nil {
		return "", err
	}
	s.onStop(port.Release)
	return port.Address(), nil
}

func (s *Sandbox) writeOperatorCredentials(ctx context.Context, kubeconfig, tokenFile string) error {
	account := &corev1.ServiceAccount{ObjectMeta: objectMeta(operatorAccount)}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(kube.Lifetime.Seconds()))},
	}
	err := client.IgnoreAlreadyExists(s.Client.Create(ctx, account))
	if err == nil {
		err = s.Client.SubResource("token").Create(ctx, account, request)
	}
	if err != nil {
		return fmt.Errorf("get a token for the operator: %w", err)
	}
	server, err := s.operatorKubernetesURL()
	if err != nil {
		return err
	}
	token := request.Status.Token
	return errors.Join(os.WriteFile(tokenFile, []byte(token), 0o600), s.kube.WriteKubeconfig(kubeconfig, server, token))
}

func (s *Sandbox) operatorBackendURL() (string, error) {
	if s.options.WrapBackend == nil {
		return s.BackendURL, nil
	}
	return s.serve(s.options.WrapBackend(s.Backend.Handler()), nil)
}

func (s *Sandbox) operatorKubernetesURL() (string, error) {
	if s.options.WrapKubernetes == nil {
		return s.Config.Host, nil
	}
	// The proxy has no credentials of its own: it passes on the operator's.
	transport, transportErr := rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	target, targetErr := url.Parse(s.Config.Host)
	if err := errors.Join(transportErr, targetErr); err != nil {
		return "", fmt.Errorf("create the proxy to the API server: %w", err)
	}
	proxy := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      local.SilentLog,
	}
	return s.serve(s.options.WrapKubernetes(proxy), s.kube.PKI.ServerConfig(tls.NoClientCert))
}

func (s *Sandbox) serve(handler http.Handler, config *tls.Config) (string, error) {
	server, err := local.Serve(handler, config)
	if err != nil {
		return "", err
	}
	s.onStop(server.Close)
	return server.URL, nil
}
