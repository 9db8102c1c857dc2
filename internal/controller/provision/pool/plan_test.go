package pool

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

func wishFor(limits storage.PoolLimits) desiredPool {
	return desiredPool{NewPool: simplyblock.NewPool{Owner: simplyblock.Owner{Name: "pool"}, Limits: limits}}
}

func poolWith(limits storage.PoolLimits, volumes ...storage.Volume) *storage.State {
	state := storagetest.Cluster(1, 1, "a", "b", "c").State
	state.Pools, state.Volumes = []storage.Pool{{ID: "id", Name: "pool", PoolLimits: limits}}, volumes
	return state
}

func drawLimits(t *rapid.T) storage.PoolLimits {
	n := func() int { return rapid.SampledFrom([]int{0, 0, 1, 2}).Draw(t, "limit") }
	return storage.PoolLimits{
		MaxSize: int64(n()), VolumeMaxSize: int64(n()), QoS: storage.QoS{IOPS: n(), ReadWriteMB: n(),
			ReadMB: n(), WriteMB: n()},
	}
}

func TestAPlanConvergesHarmsNoLimitAndNamesWhatItLeaves(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want, have := wishFor(drawLimits(t)), drawLimits(t)
		state := poolWith(have)
		if size := rapid.Int64Range(0, 2).Draw(t, "provisioned"); size > 0 {
			state.Volumes = []storage.Volume{{PoolID: "id", Size: size}}
		}

		first := makePlan(want, state, usage{})
		assert.Equal(t, limited(have.QoS), limited(first.limits.QoS), "QoS comes only with a new pool, and never goes")
		if first.update() && first.limits.VolumeMaxSize > 0 {
			assert.Positive(t, first.limits.MaxSize, "the update would lift the limit on each volume")
		}
		if want.Limits.VolumeMaxSize > 0 {
			assert.Equal(t, have.VolumeMaxSize, first.limits.VolumeMaxSize)
		}
		for _, limit := range qosLimits {
			old, value := *limit.in(&have.QoS), *limit.in(&first.limits.QoS)
			assert.GreaterOrEqual(t, value, old)
			if first.update() && len(state.Volumes) > 0 && old > 0 {
				assert.Greater(t, value, old, "the update would lift %s", limit.field)
			}
		}
		state.Pools[0].PoolLimits = first.limits
		second := makePlan(want, state, usage{})
		assert.False(t, second.pending())
		assert.Equal(t, first.limits != want.Limits, len(second.notes) > 0)
	})
}

func TestAnUpdateThatWouldLiftQoSGoesOnceTheLimitRisesToo(t *testing.T) {
	state := poolWith(storage.PoolLimits{MaxSize: 5, QoS: storage.QoS{IOPS: 100}}, storage.Volume{PoolID: "id",
		Size: 1})
	want := wishFor(storage.PoolLimits{MaxSize: 9, QoS: storage.QoS{IOPS: 100}})
	blockers := makePlan(want, state, usage{})
	assert.False(t, blockers.pending())
	assert.Regexp(t, `^spec.capacityLimit: .*raise spec.qos.iops`, blockers.notes[0])
	want.Limits.QoS.IOPS++
	assert.Equal(t, want.Limits, makePlan(want, state, usage{}).limits)
}

func TestAdoptionChangesNoLimitUntilAsked(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want, state := wishFor(drawLimits(t)), poolWith(drawLimits(t), storage.Volume{PoolID: "id", Size: 2})
		want.adoption.now = true
		first := makePlan(want, state, usage{})
		assert.False(t, first.pending())
		assert.Equal(t, state.Pools[0].PoolLimits != want.Limits, len(first.notes) > 0)

		want.adoption, state.Volumes = adoption{unenforced: first.unenforced}, nil
		assert.False(t, makePlan(want, state, usage{}).pending(), "not even once the volumes are gone")

		edited := want
		edited.Limits.MaxSize = 7
		assert.EqualValues(t, 7, makePlan(edited, state, usage{}).limits.MaxSize)

		want.adoption.enforce = true
		assert.Equal(t, makePlan(wishFor(want.Limits), state, usage{}), makePlan(want, state, usage{}))
	})
}

func TestQoSWaitsForAnOnlineNode(t *testing.T) {
	waiting := makePlan(wishFor(storage.PoolLimits{QoS: storage.QoS{IOPS: 1}}), &storage.State{}, usage{})
	assert.False(t, waiting.pending())
	require.ErrorContains(t, waiting.blocked, "none is online")
	assert.True(t, makePlan(wishFor(storage.PoolLimits{}), &storage.State{}, usage{}).create)
}

func TestQoSIsNeverOnBothAPoolAndItsClass(t *testing.T) {
	pool := &v1alpha1.StoragePool{ObjectMeta: metav1.ObjectMeta{Name: "pool"}, Spec: v1alpha1.StoragePoolSpec{
		QoS:                    &v1alpha1.PoolQoS{IOPS: 100},
		StorageClassParameters: &v1alpha1.StorageClassParameters{QoSRWIOPS: "10", QoSRMBytes: "0"},
	}}
	want, err := desired(pool, nil)
	require.NoError(t, err)
	refused := makePlan(want, storagetest.Cluster(1, 1, "a").State, usage{})
	assert.False(t, refused.create)
	require.ErrorContains(t, refused.blocked, "spec.storageClassParameters")

	for inClass, state := range map[string]*storage.State{"0": poolWith(want.Limits),
		"10": poolWith(storage.PoolLimits{})} {
		next := makePlan(want, state, usage{})
		served, notes := asServed(pool, &v1alpha1.StorageCluster{}, state, next)
		assert.Equal(t, inClass, manifest.StorageClass(served, "").Parameters["qos_rw_iops"])
		assert.Len(t, append(notes, next.notes...), 1)
	}
}

func TestTheClassGetsAFabricThatTheClusterOffers(t *testing.T) {
	for _, tc := range []struct{ cluster, volume, asked, want string }{
		{asked: "tcp", want: "tcp"},
		{asked: "rdma", volume: "tcp", want: "rdma"},
		{volume: "rdma", want: "rdma"},
		{cluster: "rdma", want: "rdma"},
		{cluster: "RDMA", asked: "tcp", want: "rdma"},
		{cluster: "rdma", volume: "tcp", asked: "tcp", want: "tcp"},
		{cluster: "tcp", asked: "rdma", want: "tcp"},
		{cluster: "rdma, tcp", want: "tcp"},
		{cluster: "rdma, tcp", asked: "rdma", want: "rdma"},
	} {
		pool := &v1alpha1.StoragePool{}
		pool.Spec.StorageClassParameters = &v1alpha1.StorageClassParameters{Fabric: tc.asked}
		cluster := &v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{FabricType: tc.cluster}}
		served, notes := asServed(pool, cluster, &storage.State{Volumes: []storage.Volume{{Fabric: tc.volume}}},
			&plan{})
		assert.Equal(t, tc.want, manifest.StorageClass(served, "").Parameters["fabric"], tc)
		assert.Equal(t, tc.asked != "" && tc.asked != tc.want, len(notes) > 0, tc)
	}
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
