// Package requester notes who asked for something, in an annotation that nobody else can make. The webhook that writes it may be down,
// and then anybody can write any annotation. So a note is signed, for one object, one question and one moment.
package requester

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=secrets,verbs=get;create;update

// Secret holds the key, in the operator's namespace.
const Secret = "ballast-history-key"

const (
	keyField = "key"
	// keyLifetime is how long a replica goes on using a key that may have been replaced.
	keyLifetime = time.Minute
	// keyTimeout keeps a slow read of the Secret from holding up an eviction.
	keyTimeout = 2 * time.Second
	maxName    = 256
)

// Note says who asked, and when.
type Note struct {
	By string           `json:"by"`
	At metav1.MicroTime `json:"at"`
}

type signedNote struct {
	Note

	Signature string `json:"signature"`
}

// Notary signs notes and checks them. All replicas share its key, which the first to need it makes.
type Notary struct {
	// Client must not read Secrets from a cache.
	Client    client.Client
	Namespace string

	held atomic.Pointer[heldKey]
}

type heldKey struct {
	key    []byte
	readAt time.Time
}

// Start makes the key, so that no request depends on one attempt to do so. It implements manager.Runnable.
func (n *Notary) Start(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, keyTimeout, true, func(ctx context.Context) (bool, error) {
		_, err := n.key(ctx)
		return err == nil, nil // Sign reports a failure that matters.
	})
	return nil
}

// Sign notes on the object that somebody asks the question now. Work must go on without a note, so a failure is only logged.
func (n *Notary) Sign(ctx context.Context, obj client.Object, q Question, by string) {
	key, err := n.key(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot note who asked; the history will say unknown", "object", obj.GetName(), "requester", by)
		return
	}
	note := Note{By: status.Shorten(by, maxName), At: metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))}
	text, _ := json.Marshal(signedNote{note, signature(key, obj, q, note)}) // Text and a time always encode.
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[string(q)] = string(text)
	obj.SetAnnotations(annotations)
}

// Signs returns Sign for a Node that is about to be patched.
func (n *Notary) Signs(ctx context.Context, q Question, by string) func(*corev1.Node) {
	return func(node *corev1.Node) { n.Sign(ctx, node, q, by) }
}

// Read returns the object's note for the question, or nil if it has none that was signed for it as it is now.
func (n *Notary) Read(ctx context.Context, obj client.Object, q Question) (*Note, error) {
	var signed signedNote
	if json.Unmarshal([]byte(obj.GetAnnotations()[string(q)]), &signed) != nil {
		return nil, nil //nolint:nilerr // Anybody can write anything there.
	}
	key, err := n.key(ctx)
	if err != nil || !hmac.Equal([]byte(signed.Signature), []byte(signature(key, obj, q, signed.Note))) {
		return nil, err
	}
	return &signed.Note, nil
}

func signature(key []byte, obj client.Object, q Question, note Note) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%q %q %q %q %q %d", q, obj.GetNamespace(), obj.GetName(), q.Wording(obj), note.By, note.At.UnixMicro())
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (n *Notary) key(ctx context.Context) ([]byte, error) {
	held := n.held.Load()
	if held != nil && time.Since(held.readAt) < keyLifetime {
		return held.key, nil
	}
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	key, err := n.readKey(ctx)
	if err != nil && held == nil {
		return nil, err
	} else if err != nil {
		key = held.key
	}
	n.held.Store(&heldKey{key: key, readAt: time.Now()})
	return key, nil
}

func (n *Notary) readKey(ctx context.Context) ([]byte, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: Secret}}
	name := client.ObjectKeyFromObject(secret)
	err := n.Client.Get(ctx, name, secret)
	if missing := apierrors.IsNotFound(err); missing || (err == nil && len(secret.Data[keyField]) == 0) {
		secret.Data = map[string][]byte{keyField: []byte(rand.Text())}
		if missing {
			err = n.Client.Create(ctx, secret)
		} else {
			err = n.Client.Update(ctx, secret)
		}
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		err = n.Client.Get(ctx, name, secret) // Another replica was quicker.
	}
	if err != nil {
		return nil, fmt.Errorf("getting the key in Secret %s: %w", name, err)
	}
	return secret.Data[keyField], nil
}
