// Package guard is what a Node Manager pod runs. It decides nothing: it watches its own pod, logs
// the operator's verdict, and outlasts SIGTERM until it is released.
package guard

import (
	"context"
	"errors"
	"io"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	retryPause = 2 * time.Second
	// A watch keeps running after its permissions are revoked. So a guard that holds its pod renews the watch often,
	// to notice an uninstall.
	idleWatch    = 5 * time.Minute
	holdingWatch = 20 * time.Second
	// refusalTimeout is how long the API server must refuse the guard before that counts as an uninstall. A shorter
	// gap may be RBAC that is being applied again.
	refusalTimeout = time.Minute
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

	api      pods
	lastLine string
	// released is set once the guard has been released, or its pod is gone.
	released bool
	// firstRefused and lastRefused span the present run of refusals, or are zero.
	firstRefused, lastRefused time.Time
}

// Run guards the named pod through a client that is already connected, and logs to out.
func Run(ctx context.Context, api corev1client.PodInterface, name string, out io.Writer) {
	g := guard{name: name, api: api, log: log.New(out, "", log.LstdFlags|log.LUTC)}
	g.run(ctx)
}

// run returns once ctx has ended and nothing is left to hold.
func (g *guard) run(ctx context.Context) {
	for ctx.Err() == nil && !g.released {
		g.watchFor(ctx, idleWatch)
	}
	<-ctx.Done()
	if !g.released {
		g.log.Print("asked to terminate; holding until the operator releases this worker")
	}
	for !g.released {
		g.watchFor(context.WithoutCancel(ctx), holdingWatch)
		if g.lastRefused.Sub(g.firstRefused) >= refusalTimeout {
			g.log.Printf("letting go: refused for %s, so Ballast has been uninstalled", refusalTimeout)
			return
		}
	}
}

// watchFor follows the pod for one period, and pauses before returning if the watch ends early.
func (g *guard) watchFor(ctx context.Context, period time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, period)
	defer cancel()
	err := g.follow(ctx)
	refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.Is(err, errNoCredentials)
	if refused {
		g.lastRefused = time.Now()
		if g.firstRefused.IsZero() {
			g.firstRefused = g.lastRefused
		}
	} else {
		g.firstRefused, g.lastRefused = time.Time{}, time.Time{}
	}
	if g.released || ctx.Err() != nil {
		return
	}
	if err != nil {
		g.logOnce("held: cannot read the verdict, and will keep trying: " + err.Error())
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
		g.release("the pod is gone")
		return nil
	}
	if err != nil {
		return err
	}
	g.readVerdict(pod)
	if g.released {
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
			g.release("the pod is gone")
		default:
			g.readVerdict(pod)
		}
		if g.released {
			break
		}
	}
	return nil
}

func (g *guard) readVerdict(pod *corev1.Pod) {
	if why, released := pod.Annotations[v1alpha1.AnnotationGuardReleased]; released {
		g.release(why)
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
	g.logOnce(verdict)
}

func (g *guard) release(why string) {
	g.released = true
	g.logOnce("released: " + why)
}

func (g *guard) logOnce(line string) {
	if line != g.lastLine {
		g.lastLine = line
		g.log.Print(line)
	}
}
