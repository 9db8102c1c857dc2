// Package kube runs a real Kubernetes control plane on loopback.
package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

// ServiceIP is the address of the Service `kubernetes`. Nothing listens on it, but the API server's
// certificate names it.
const ServiceIP = "10.96.0.1"

// controllers are those that workloads, drains and volumes need. The rest would only cost time.
var controllers = []string{
	"clusterrole-aggregation", "daemonset", "deployment", "disruption", "garbagecollector", "job", "namespace",
	"nodelifecycle", "persistentvolume-binder", "podgc", "pv-protection", "pvc-protection", "replicaset",
	"serviceaccount", "statefulset", "taint-eviction-controller", "ttl-after-finished",
}

// ControlPlane is etcd, the API server and, after StartControllers, the controller manager and the scheduler.
type ControlPlane struct {
	// Config has an administrator's permissions and no rate limit.
	Config    *rest.Config
	Clientset kubernetes.Interface
	PKI       *PKI

	dir, bin string
	realPods bool
	stops    []func()
}

// Start runs etcd and the API server with the programs in bin, and keeps their state in dir.
// realPods adds what the pods of a real kubelet, and their Services, need.
func Start(ctx context.Context, dir, bin string, realPods bool) (*ControlPlane, error) {
	c := &ControlPlane{dir: dir, bin: bin, realPods: realPods}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context) (err error) {
	if c.PKI, err = newPKI(filepath.Join(c.dir, "pki")); err != nil {
		return fmt.Errorf("create certificates: %w", err)
	}
	sockets, err := local.OpenSocketDir(c.dir)
	if err != nil {
		return err
	}
	c.stops = append(c.stops, sockets.Close)
	socket := sockets.Path("etcd.sock")
	etcd, err := startEtcd(ctx, filepath.Join(c.dir, "etcd"), socket)
	if err != nil {
		return err
	}
	c.stops = append(c.stops, etcd.Close)
	port, err := local.ReservePort()
	if err != nil {
		return err
	}
	c.stops = append(c.stops, port.Release)
	c.Config = &rest.Config{
		Host: "https://" + port.Address(), BearerToken: rand.Text(), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.PKI.CA}, WarningHandler: rest.NoWarnings{},
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return fmt.Errorf("create a Kubernetes client: %w", err)
	}
	return c.startAPIServer(ctx, socket, port.Number)
}

func (c *ControlPlane) startAPIServer(ctx context.Context, etcdSocket string, port int) error {
	file := c.PKI.file
	if err := os.WriteFile(file("tokens.csv"), []byte(c.Config.BearerToken+",admin,admin,system:masters\n"), 0o600); err != nil {
		return fmt.Errorf("write the token file: %w", err)
	}
	server, err := c.run("kube-apiserver",
		"--etcd-servers=unix://"+etcdSocket,
		"--bind-address="+local.Host, "--advertise-address="+local.Host, "--secure-port="+strconv.Itoa(port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file="+file("tls.crt"), "--tls-private-key-file="+file("tls.key"),
		"--token-auth-file="+file("tokens.csv"), "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+file("tokens.key"), "--service-account-signing-key-file="+file("tokens.key"),
		// The workers' names and internal addresses are made up. Only the external one, loopback, may be dialled.
		"--kubelet-preferred-address-types=ExternalIP", "--kubelet-certificate-authority="+file("ca.crt"),
		"--kubelet-client-certificate="+file("tls.crt"), "--kubelet-client-key="+file("tls.key"),
		// Workers are born Ready, so the first pods need not wait for a taint to be lifted.
		"--disable-admission-plugins=TaintNodesByCondition",
		// No kube-proxy runs, so the API server itself picks one of a webhook Service's endpoints.
		"--enable-aggregator-routing="+strconv.FormatBool(c.realPods),
		"--allow-privileged", "--enable-priority-and-fairness=false", "--profiling=false",
	)
	if err != nil {
		return err
	}
	return server.Await(ctx, func(ctx context.Context) error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// StartControllers runs the controller manager and the scheduler, and waits until ready passes.
// Install CRDs first: the garbage collector looks for new kinds only twice a minute.
func (c *ControlPlane) StartControllers(ctx context.Context, ready func(context.Context) error) error {
	kubeconfig := filepath.Join(c.dir, "controllers.kubeconfig")
	if err := c.WriteKubeconfig(kubeconfig, c.Config.Host, c.Config.BearerToken); err != nil {
		return err
	}
	common := []string{
		"--kubeconfig=" + kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=2000",
	}
	_, schedulerErr := c.run("kube-scheduler", common...)
	enabled := "--controllers=" + strings.Join(controllers, ",")
	if c.realPods {
		enabled += ",endpointslice,root-ca-cert-publisher"
	}
	manager, managerErr := c.run("kube-controller-manager", append(common, enabled, "--root-ca-file="+c.PKI.file("ca.crt"))...)
	if err := errors.Join(schedulerErr, managerErr); err != nil {
		return err
	}
	return manager.Await(ctx, ready)
}

func (c *ControlPlane) run(program string, args ...string) (*process.Process, error) {
	child, err := process.Start(process.Spec{
		Path: filepath.Join(c.bin, program), Args: args, Log: filepath.Join(c.dir, program+".log"),
		// Much of the start goes into collecting garbage, which some memory saves.
		Env: []string{"GOGC=200"},
	})
	if err == nil {
		c.stops = append(c.stops, child.Kill)
	}
	return child, err
}

// WriteKubeconfig writes a kubeconfig that trusts the sandbox's certificate authority.
func (c *ControlPlane) WriteKubeconfig(path, server, token string) error {
	const name = "ballast-sandbox"
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.PKI.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return fmt.Errorf("write a kubeconfig: %w", err)
	}
	return nil
}

// Stop ends the control plane.
func (c *ControlPlane) Stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	c.stops = nil
}
