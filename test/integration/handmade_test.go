package integration_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
	"github.com/ballast-storage/ballast/test/harness"
)

//go:embed testdata/storage-plane.yaml
var storagePlane string

const storageWorkers = 3

type body map[string]any

// handmade is a 1+1 cluster built without the operator, so that a test can make its mistakes.
type handmade struct {
	*harness.Env
	t   *testing.T
	id  string
	url string
	// nodes holds the UUIDs of the nodes on workers 1 to 3. Workers 4 and 5 have none.
	nodes []string
}

type storageNode struct {
	ID, Status string
	IP         string `json:"mgmt_ip"`
}

func startHandmade(t *testing.T) *handmade {
	h := &handmade{t: t, Env: harness.Start(t, harness.Options{Sandbox: sandbox.Options{NoOperator: true}})}
	h.Apply(storagePlane)
	agents := &appsv1.DaemonSet{ObjectMeta: harness.Meta("agents")}
	h.WaitFor(agents, func() bool { return agents.Status.NumberReady == sandbox.DefaultWorkers })

	h.Apply(`{apiVersion: storage.simplyblock.io/v1alpha1, kind: StorageCluster, metadata: {name: handmade},
  spec: {vcpuCount: 8, maxSubsystemCount: 75}}`)
	var cluster struct{ ID, Secret string }
	h.REST(http.MethodPost, "/clusters/", body{
		"name": "handmade", "max_subsys": 75, "spdk_vcpu_count": 8,
		"cr_name": "handmade", "cr_namespace": sandbox.Namespace, "cr_plural": "storageclusters",
	}, &cluster)
	h.id, h.url = cluster.ID, "/clusters/"+cluster.ID
	h.addNodes()
	h.REST(http.MethodPost, h.url+"/activate", nil, nil)
	h.waitForStatus(h.url+"/", "active")
	h.REST(http.MethodPost, h.url+"/storage-pools/", body{"name": "pool"}, nil)

	secret := &corev1.Secret{ObjectMeta: harness.Meta(csi.SecretName)}
	h.Edit(secret, func() {
		secret.StringData = map[string]string{"secret.json": fmt.Sprintf(
			`{"clusters":[{"cluster_id":%q,"cluster_endpoint":%q,"cluster_secret":%q}]}`, cluster.ID, h.Sandbox.BackendURL, cluster.Secret)}
	})
	h.addClass(sandbox.ExampleClass, 1)
	return h
}

func (h *handmade) addNodes() {
	for n := 1; n <= storageWorkers; n++ {
		h.REST(http.MethodPost, h.url+"/storage-nodes/", body{
			"node_address":   fmt.Sprintf("worker-%d.simplyblock-storage-node-api.simplyblock.svc.cluster.local:5000", n),
			"interface_name": "eth0", "namespace": sandbox.Namespace,
		}, nil)
	}
	var nodes []storageNode
	h.Eventually(func() error {
		h.REST(http.MethodGet, h.url+"/storage-nodes/", nil, &nodes)
		if len(nodes) < storageWorkers || slices.ContainsFunc(nodes, func(n storageNode) bool { return n.Status != "online" }) {
			return fmt.Errorf("the nodes are %v", nodes)
		}
		return nil
	})
	slices.SortFunc(nodes, func(a, b storageNode) int { return strings.Compare(a.IP, b.IP) })
	for _, node := range nodes {
		h.nodes = append(h.nodes, node.ID)
	}
}

func (h *handmade) addClass(name string, volumesPerSubsystem int) {
	h.Apply(fmt.Sprintf(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: %s}
provisioner: csi.simplyblock.io
volumeBindingMode: WaitForFirstConsumer
parameters: {
  cluster_id: %q, pool_name: pool, max_namespace_per_subsys: "%d", csi.storage.k8s.io/fstype: xfs, fabric: tcp,
  qos_rw_iops: "0", qos_rw_mbytes: "0", qos_r_mbytes: "0", qos_w_mbytes: "0"}
`, name, h.id, volumesPerSubsystem))
}

func (h *handmade) waitForStatus(url string, wanted ...string) {
	h.t.Helper()
	h.Eventually(func() error {
		var object struct{ Status string }
		if h.REST(http.MethodGet, url, nil, &object); !slices.Contains(wanted, object.Status) {
			return fmt.Errorf("%s is %s", url, object.Status)
		}
		return nil
	})
}

// addVolume puts a volume on the first node, and its pod on a worker without storage.
func (h *handmade) addVolume(name string) harness.Volume {
	return h.AddVolume(name, harness.VolumeOptions{StorageNode: h.nodes[0], Worker: harness.Worker(5)})
}

// write tries one write to a volume.
func (h *handmade) write(volume harness.Volume) error {
	device, err := nbd.Dial(h.t.Context(), volume.URL)
	require.NoError(h.t, err)
	defer func() { _ = device.Close() }()
	_, err = device.WriteAt(make([]byte, 4096), 0)
	return err
}

type migration struct {
	url, nqn string
	targets  []v1alpha1.Connection
}

func (h *handmade) prepareMigration(volume harness.Volume, target string) migration {
	var reply struct {
		Paths []csi.Connection `json:"connect_strings"`
	}
	collection := h.url + "/subsystems/" + volume.NQN + "/migrations/"
	var location string
	// A new cluster refuses migrations until its first rebalance is over.
	h.Eventually(func() (err error) {
		location, err = h.TryREST(http.MethodPost, collection, body{"target_node_id": target}, &reply)
		return err
	})
	m := migration{url: collection + path.Base(location) + "/", nqn: volume.NQN}
	for _, p := range reply.Paths {
		m.targets = append(m.targets, v1alpha1.Connection{NQN: p.NQN, IP: p.IP, Port: p.Port, Transport: p.Transport})
	}
	return m
}

func (h *handmade) cutOver(m migration) {
	h.REST(http.MethodPost, m.url+"continue", body{}, nil)
	h.waitForStatus(m.url, "done")
}

// runPaths runs `ballast paths VERB` as a Job, and returns whether it passed, and its log.
func (h *handmade) runPaths(verb, worker string, m migration) (passed bool, log string) {
	targets, err := json.Marshal(m.targets)
	require.NoError(h.t, err)
	job := &batchv1.Job{ObjectMeta: harness.Meta("")}
	job.GenerateName, job.Spec.BackoffLimit = verb+"-", new(int32(0))
	pod := &job.Spec.Template.Spec
	pod.NodeName, pod.RestartPolicy = worker, corev1.RestartPolicyNever
	pod.Containers = []corev1.Container{{
		Name: "paths", Image: "example.com/ballast", Command: []string{"/ballast"}, Args: []string{"paths", verb},
		Env:          []corev1.EnvVar{{Name: "VMIG_SUBSYSTEM_NQN", Value: m.nqn}, {Name: "VMIG_CONNECTIONS", Value: string(targets)}},
		VolumeMounts: []corev1.VolumeMount{{Name: "sys", MountPath: "/host/sys"}, {Name: "dev", MountPath: "/host/dev"}},
	}}
	for _, name := range []string{"sys", "dev"} {
		source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + name}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
	h.Create(job)
	h.WaitFor(job, func() bool { return job.Status.Succeeded+job.Status.Failed > 0 })
	return job.Status.Succeeded > 0, h.Kubectl("logs", "job/"+job.Name)
}
