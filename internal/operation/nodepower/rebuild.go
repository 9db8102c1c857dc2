package nodepower

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
)

// BeginRebuild sends a request that starts a rebuild, of which a shutdown would cancel a share for good. It needs no grant, and is
// ordered against stops as a suspension is.
func BeginRebuild(ctx context.Context, seq *operation.Sequence, request string, send func(context.Context) error) error {
	if blockers := stopsUnderWay(seq.Cluster); len(blockers) > 0 {
		return status.Blocked("waiting to begin the rebuild", blockers...)
	}
	if err := announceRebalance(ctx, seq); err != nil {
		return err
	}
	return seq.Call(ctx, request, func(ctx context.Context) error {
		var stored v1alpha1.StorageCluster
		if err := seq.Live.Get(ctx, client.ObjectKeyFromObject(seq.Cluster), &stored); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("not sent, since the safety budget could not be read: %w", err)
		}
		if blockers := stopsUnderWay(&stored); len(blockers) > 0 {
			return errors.New("not sent after all: " + strings.Join(blockers, "; "))
		}
		return send(ctx)
	})
}

// announceRebalance tells the budget, which would otherwise take the rebalance for the resync of a disk whose outage it has missed.
func announceRebalance(ctx context.Context, seq *operation.Sequence) error {
	var cluster v1alpha1.StorageCluster
	if err := seq.Live.Get(ctx, client.ObjectKeyFromObject(seq.Cluster), &cluster); err != nil {
		return client.IgnoreNotFound(err)
	}
	before := cluster.DeepCopy()
	ledger.ExpectRebalance(&cluster.Status.Budget, time.Now())
	return status.SaveStatus(ctx, seq.Cache, &cluster, before)
}

// stopsUnderWay names the holders that may send a shutdown at any moment. A stop that lacks the turn checks again first.
func stopsUnderWay(cluster *v1alpha1.StorageCluster) (blockers []string) {
	for _, claim := range cluster.Status.Budget.Claims {
		if claim.Granted && claim.Turn {
			blockers = append(blockers, fmt.Sprintf("%s is stopping a node; wait for it", claim.Holder))
		}
	}
	return blockers
}
