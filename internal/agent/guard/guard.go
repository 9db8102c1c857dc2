// Package guard is what a Node Manager pod runs. It decides nothing: it watches its own pod, logs
// the operator's verdict, and outlasts SIGTERM until it is released.
package guard

import (
	"context"
	"errors"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	retryPause = 2 * time.Second
	// A watch outlives the rights that it began with, so a guard that is holding renews it often.
	idleWatch    = 5 * time.Minute
	holdingWatch = 20 * time.Second
	// rightsPatience tells an uninstall from roles that are being applied anew.
	rightsPatience = time.Minute
)

var errNoCredentials = errors.New("no credentials for Kubernetes")

// pods is the part of the Kubernetes API that the guard may use.
type pods interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.Pod, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

type guard struct {
	name    string
	connect func() (pods, error)
	log     *log.Logger

	api  pods
	said string
	// free is set once the guard has been released, or its pod is gone.
	free bool
	// firstRefused and lastRefused span the present run of refusals, or are zero.
	firstRefused, lastRefused time.Time
}

// run returns once ctx has ended and nothing is left to hold.
func (g *guard) run(ctx context.Context) {
	for ctx.Err() == nil && !g.free {
		g.attend(ctx, idleWatch)
	}
	<-ctx.Done()
	if !g.free {
		g.log.Print("asked to terminate; holding until the operator releases this worker")
	}
	for !g.free {
		if g.attend(context.WithoutCancel(ctx), holdingWatch); g.lastRefused.Sub(g.firstRefused) >= rightsPatience {
			g.log.Printf("letting go: refused for %s, so Ballast has been uninstalled", rightsPatience)
			return
		}
	}
}

// attend follows the pod for a while, and pauses if that ends early.
func (g *guard) attend(ctx context.Context, period time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, period)
	defer cancel()
	err := g.follow(ctx)
	refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.Is(err, errNoCredentials)
	if !refused {
		g.firstRefused, g.lastRefused = time.Time{}, time.Time{}
	} else if g.lastRefused = time.Now(); g.firstRefused.IsZero() {
		g.firstRefused = g.lastRefused
	}
	if g.free || ctx.Err() != nil {
		return
	}
	if err != nil {
		g.say("held: cannot read the verdict, and will keep trying: " + err.Error())
	}
	select {
	case <-ctx.Done():
	case <-time.After(retryPause):
	}
}

func (g *guard) follow(ctx context.Context) (err error) {
	if g.api == nil {
		if g.api, err = g.connect(); err != nil {
			return err
		}
	}
	pod, err := g.api.Get(ctx, g.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		g.letGo("the pod is gone")
		return nil
	}
	if err != nil {
		return err
	}
	if g.read(pod); g.free {
		return nil
	}
	// Without a resource version the watch starts with the pod as it is now. The pod's own may be too old.
	changes, err := g.api.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: g.name}))
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		switch pod, ok := change.Object.(*corev1.Pod); {
		case !ok:
			return apierrors.FromObject(change.Object)
		case change.Type == watch.Deleted:
			g.letGo("the pod is gone")
		default:
			g.read(pod)
		}
		if g.free {
			break
		}
	}
	return nil
}

func (g *guard) read(pod *corev1.Pod) {
	if why, released := pod.Annotations[v1alpha1.AnnotationGuardReleased]; released {
		g.letGo(why)
		return
	}
	verdict := "held: the operator has given no verdict yet"
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type != v1alpha1.PodConditionSafeToLose:
		case condition.Status == corev1.ConditionTrue:
			verdict = "safe: " + condition.Message
		default:
			verdict = "held: " + condition.Message
		}
	}
	g.say(verdict)
}

func (g *guard) letGo(why string) {
	g.free = true
	g.say("released: " + why)
}

func (g *guard) say(line string) {
	if line != g.said {
		g.said = line
		g.log.Print(line)
	}
}
