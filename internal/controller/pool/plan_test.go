package pool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

func wishFor(limits storage.PoolLimits) wish {
	return wish{NewPool: storage.NewPool{Owner: storage.Owner{Name: "pool"}, Limits: limits}}
}

func TestAPlanConvergesAndNamesWhatItLeaves(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limits := func() storage.PoolLimits {
			n := func() int { return rapid.IntRange(0, 2).Draw(t, "limit") }
			return storage.PoolLimits{MaxSize: int64(n()), VolumeMaxSize: int64(n()), QoS: storage.QoS{IOPS: n(), ReadWriteMB: n(), ReadMB: n(), WriteMB: n()}}
		}
		want, state := wishFor(limits()), storagetest.Cluster(1, 1, "a").State
		state.Pools = []storage.Pool{{ID: "id", Name: "pool", PoolLimits: limits()}}
		state.Volumes = []storage.Volume{{PoolID: "id", Size: rapid.Int64Range(0, 2).Draw(t, "provisioned")}}

		first := makePlan(want, state)
		assert.GreaterOrEqual(t, first.qos.IOPS, state.Pools[0].QoS.IOPS)
		state.Pools[0].MaxSize, state.Pools[0].QoS = first.maxSize, first.qos
		second := makePlan(want, state)
		assert.False(t, second.pending())
		if state.Pools[0].PoolLimits != want.Limits {
			assert.NotEmpty(t, second.notes)
		}
	})
}

func TestQoSWaitsForAnOnlineNode(t *testing.T) {
	limited := makePlan(wishFor(storage.PoolLimits{QoS: storage.QoS{IOPS: 1}}), &storage.State{})
	assert.False(t, limited.pending())
	require.ErrorContains(t, limited.blocked, "none is online")
	assert.True(t, makePlan(wishFor(storage.PoolLimits{}), &storage.State{}).create)
}

func TestBadSpecsAreNamed(t *testing.T) {
	for field, spec := range map[string]v1alpha1.StoragePoolSpec{
		"spec.capacityLimit":                    {CapacityLimit: "-1T"},
		"spec.logicalVolumeMaxSize":             {LogicalVolumeMaxSize: "big"},
		"spec.qos:":                             {QoS: &v1alpha1.PoolQoS{IOPS: -1}},
		"spec.qos.throughput":                   {QoS: &v1alpha1.PoolQoS{Throughput: &v1alpha1.Throughput{ReadWrite: 1, Read: 2}}},
		"spec.storageClassParameters.qosRwIops": {StorageClassParameters: &v1alpha1.StorageClassParameters{QoSRWIOPS: "10k"}},
		"spec.allowedNodes":                     {ClusterName: strings.Repeat("c", 60), DHCHAP: new(true), AllowedNodes: []string{"a"}},
	} {
		_, err := desired(&v1alpha1.StoragePool{ObjectMeta: metav1.ObjectMeta{Name: "pool"}, Spec: spec}, nil)
		assert.ErrorContains(t, err, field)
	}
}
