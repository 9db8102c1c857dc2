package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

//nolint:gosec // These are names, not credentials.
const (
	csiSecretName = "simplyblock-csi-secret-v2"
	csiSecretKey  = "secret.json"
	keyUUID       = "uuid"
	keySecret     = "secret"
)

// publishCredentials keeps the cluster's own Secret and its entry in the CSI driver's up to date.
func (s *clusterScope) publishCredentials(ctx context.Context, backend storage.Cluster) error {
	err := s.editSecret(ctx, s.cluster.Namespace, "simplyblock-cluster-"+s.cluster.Name, func(secret *corev1.Secret) error {
		secret.Data[keyUUID], secret.Data[keySecret] = []byte(backend.ID), []byte(backend.Secret)
		return controllerutil.SetControllerReference(s.cluster, secret, s.Client.Scheme())
	})
	if err != nil {
		return err
	}
	return s.setCSIEntry(ctx, backend.ID, &csiEntry{Endpoint: s.backend.Endpoint(), Secret: backend.Secret})
}

// setCSIEntry writes a cluster's entry in the CSI driver's Secret. A nil entry removes it.
func (s *clusterScope) setCSIEntry(ctx context.Context, id string, entry *csiEntry) error {
	return s.editSecret(ctx, s.Namespace, csiSecretName, func(secret *corev1.Secret) error {
		document, err := withEntry(secret.Data[csiSecretKey], id, entry)
		if err != nil {
			// The parser's error can quote the document, which holds credentials.
			return status.Stalled(
				v1alpha1.ReasonConflict,
				"key %s of Secret %s/%s is not a JSON object with a list of clusters; repair it, or remove the key",
				csiSecretKey,
				s.Namespace,
				csiSecretName,
			).Retried()
		}
		if document != nil {
			secret.Data[csiSecretKey] = document
		}
		return nil
	})
}

// readSecret returns a Secret that has only a name if it does not exist.
func (s *clusterScope) readSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	return secret, nil
}

func (s *clusterScope) editSecret(ctx context.Context, namespace, name string, edit func(*corev1.Secret) error) error {
	secret, err := s.readSecret(ctx, namespace, name)
	if err != nil {
		return err
	}
	before := secret.DeepCopy()
	if err := edit(secret); err != nil || equality.Semantic.DeepEqual(secret, before) {
		return err
	}
	if secret.UID == "" {
		err = s.Client.Create(ctx, secret)
	} else {
		err = s.Client.Update(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", name, err)
	}
	log.FromContext(ctx).Info("Updated the cluster's credentials in a Secret", "secret", client.ObjectKeyFromObject(secret))
	return nil
}

type csiEntry struct {
	Endpoint string
	Secret   storage.Secret
}

// object is a JSON object whose unknown fields must survive.
type object map[string]json.RawMessage

func (o object) text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text) // Anything but a string reads as empty.
	return text
}

func (o object) setText(key, text string) {
	o[key], _ = json.Marshal(text) //nolint:errchkjson // A string always encodes.
}

// withEntry returns the CSI driver's document with one cluster's entry set or removed. It returns
// the same bytes if there is nothing to change.
func withEntry(document []byte, id string, entry *csiEntry) ([]byte, error) {
	root, entries, err := parseEntries(document)
	if err != nil {
		return nil, err
	}
	ours := func(o object) bool { return strings.EqualFold(o.text("cluster_id"), id) }
	i := slices.IndexFunc(entries, ours)
	switch {
	case entry == nil && i < 0:
		return document, nil
	case entry == nil:
		entries = slices.DeleteFunc(entries, ours)
	case i < 0:
		entries, i = append(entries, object{}), len(entries)
		fallthrough
	default:
		o := entries[i]
		if o.text("cluster_id") == id && o.text("cluster_endpoint") == entry.Endpoint && o.text("cluster_secret") == string(entry.Secret) {
			return document, nil
		}
		o.setText("cluster_id", id)
		o.setText("cluster_endpoint", entry.Endpoint)
		o.setText("cluster_secret", string(entry.Secret))
	}
	if root["clusters"], err = json.Marshal(entries); err != nil {
		return nil, err
	}
	return json.Marshal(root)
}

func parseEntries(document []byte) (root object, entries []object, err error) {
	if strings.TrimSpace(string(document)) != "" {
		err = json.Unmarshal(document, &root)
	}
	if root == nil {
		root = object{}
	}
	if list := root["clusters"]; err == nil && list != nil {
		err = json.Unmarshal(list, &entries)
	}
	return root, entries, err
}
