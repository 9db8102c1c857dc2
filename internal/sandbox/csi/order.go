package csi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const parameterFSType = "csi.storage.k8s.io/fstype"

// order is everything that decides what a claim's volume looks like.
type order struct {
	claim *corev1.PersistentVolumeClaim
	class *storagev1.StorageClass
	// worker is empty if the class binds immediately.
	worker *corev1.Node
}

// volumeRequest has the fields and types that the real driver sends, those that the backend ignores too.
type volumeRequest struct {
	Name          string `json:"name"`
	Size          string `json:"size"`
	MaxSize       string `json:"max_size"`
	Pool          string `json:"pool"`
	VolumeID      string `json:"uid"`
	HostID        string `json:"host_id"`
	PVCName       string `json:"pvc_name"`
	Fabric        string `json:"fabric"`
	Compress      bool   `json:"comp"`
	Encrypt       bool   `json:"encrypt"`
	Replicate     bool   `json:"do_replicate"`
	Namespaced    bool   `json:"namespaced"`
	MaxNamespaces int    `json:"max_namespace_per_subsys"`
	PriorityClass int    `json:"priority_class"`
	// A limit that the class leaves out is sent empty, which the backend refuses.
	MaxRWIOPS   string `json:"max_rw_iops"`
	MaxRWMBytes string `json:"max_rw_mbytes"`
	MaxRMBytes  string `json:"max_r_mbytes"`
	MaxWMBytes  string `json:"max_w_mbytes"`
}

func (o order) name() string { return "pvc-" + string(o.claim.UID) }

// size is the claim's, rounded up to whole GiB.
func (o order) size() int64 {
	const gib = 1 << 30
	return max((o.claim.Spec.Resources.Requests.Storage().Value()+gib-1)/gib, 1) * gib
}

func (o order) request() (volumeRequest, error) {
	parameters := o.class.Parameters
	isOn := func(name string) bool { return strings.EqualFold(parameters[name], "true") }
	request := volumeRequest{
		Name: o.name(), Size: strconv.FormatInt(o.size(), 10), MaxSize: parameters["max_size"], Pool: parameters["pool_name"],
		HostID: o.storageNode(), PVCName: o.claim.Namespace + "/" + o.claim.Name, Fabric: parameters["fabric"],
		Compress: isOn("compression"), Encrypt: isOn("encryption"), Replicate: isOn("replicate"), MaxNamespaces: 1,
		MaxRWIOPS: parameters["qos_rw_iops"], MaxRWMBytes: parameters["qos_rw_mbytes"],
		MaxRMBytes: parameters["qos_r_mbytes"], MaxWMBytes: parameters["qos_w_mbytes"],
	}
	numbers := map[string]*int{
		"max_namespace_per_subsys": &request.MaxNamespaces, "lvol_priority_class": &request.PriorityClass,
	}
	for name, field := range numbers {
		var err error
		if *field, err = strconv.Atoi(cmp.Or(parameters[name], strconv.Itoa(*field))); err != nil {
			return volumeRequest{}, fmt.Errorf("parameter %s of StorageClass %s is %q, not a number", name, o.class.Name, parameters[name])
		}
	}
	request.Namespaced = request.MaxNamespaces > 1
	return request, nil
}

// storageNode returns the UUID of the node asked for, or nothing to let the backend choose.
func (o order) storageNode() string {
	annotations := o.claim.Annotations
	asked := cmp.Or(annotations["simplyblock.io/selected-storage-node"], annotations[AnnotationPlacementHint],
		annotations["simplyblock.io/host-id"], annotations["simplybk/host-id"])
	if asked != "" || annotations["simplyblock.io/pod-affinity"] != "true" {
		return asked
	}
	for _, key := range slices.Sorted(maps.Keys(o.worker.Labels)) {
		if strings.HasPrefix(key, "simplyblock.io/storage-node-uuid."+o.class.Parameters["cluster_id"]+".") {
			return o.worker.Labels[key]
		}
	}
	return ""
}

func (o order) persistentVolume(poolID, volumeID string, connections []Connection) (*corev1.PersistentVolume, error) {
	attributes, err := o.attributes(volumeID, connections)
	if err != nil {
		return nil, err
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: o.name(), Annotations: map[string]string{annotationProvisionedBy: DriverName}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(o.size(), resource.BinarySI)},
			AccessModes: o.claim.Spec.AccessModes,
			VolumeMode:  o.claim.Spec.VolumeMode,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: o.claim.Namespace, Name: o.claim.Name, UID: o.claim.UID,
			},
			StorageClassName:              o.class.Name,
			PersistentVolumeReclaimPolicy: *o.class.ReclaimPolicy,
			NodeAffinity:                  o.nodeAffinity(),
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver:           DriverName,
				VolumeHandle:     o.class.Parameters["cluster_id"] + ":" + poolID + ":" + volumeID,
				FSType:           o.class.Parameters[parameterFSType],
				VolumeAttributes: attributes,
			}},
		},
	}, nil
}

func (o order) attributes(volumeID string, connections []Connection) (map[string]string, error) {
	addresses, err := json.Marshal(addressesOf(connections))
	if err != nil {
		return nil, fmt.Errorf("encode the connections: %w", err)
	}
	first := connections[0]
	attributes := maps.Clone(o.class.Parameters)
	delete(attributes, parameterFSType)
	maps.Copy(attributes, map[string]string{
		"uuid": volumeID, "name": volumeID, "model": first.NQN[strings.LastIndex(first.NQN, ":")+1:],
		"nqn": first.NQN, "targetType": first.Transport, "nsId": strconv.Itoa(first.NamespaceID),
		"connections": string(addresses), "hostIface": first.HostIface,
		"reconnectDelay": strconv.Itoa(first.ReconnectDelay), "nrIoQueues": strconv.Itoa(first.IOQueues),
		"ctrlLossTmo": strconv.Itoa(first.CtrlLossTmo),
	})
	return attributes, nil
}

// nodeAffinity keeps the consumers of a DH-CHAP pool on its allowed workers.
func (o order) nodeAffinity() *corev1.VolumeNodeAffinity {
	label := o.class.Parameters["dhchap_node_label"]
	if label == "" {
		return nil
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{"allowed"}}},
	}}}}
}
