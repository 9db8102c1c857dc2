package status

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Report puts an error into the object's conditions. It says whether to try again after a pause,
// and returns the error unless status now explains it fully.
func Report(obj Object, err error) (retry bool, unexplained error) {
	hold, held := errors.AsType[*Error](err)
	switch {
	case err == nil || apierrors.IsConflict(err):
		return false, err
	case apierrors.IsForbidden(err):
		MarkStalled(obj, v1alpha1.ReasonForbidden, fmt.Sprintf(
			"%v; add namespace %s to clusterNamespaces in the values of Ballast's chart", err, obj.GetNamespace()))
		return true, nil
	case apierrors.IsInvalid(err):
		MarkStalled(obj, v1alpha1.ReasonInvalidSpec, err.Error())
		return false, nil
	case !held:
		MarkWaiting(obj, v1alpha1.ReasonProgressing, err.Error())
		return false, err
	case hold.Reason == v1alpha1.ReasonBackendUnavailable:
		MarkUnknown(obj, hold)
	case hold.Kind != KindWaiting:
		MarkStalled(obj, hold.Reason, hold.Error())
	default:
		MarkWaiting(obj, hold.Reason, hold.Error())
	}
	return hold.Retry, nil
}

// AnnounceChange emits an event if the reason of Ready has changed.
func AnnounceChange(events Events, before, after Object) { announce(events, before, after) }
