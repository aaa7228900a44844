package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/wait"
)

// A cluster's Ready condition is a copy of its control plane's, and is still True just after an update. So the wait
// goes by the objects that Rancher derives from the cluster, each of which says which spec its status is about.

// QuietPeriod is how long Ready must have held where those objects prove nothing, or may not be read. Rancher's
// controllers pass a change on in a second or two.
const QuietPeriod = 10 * time.Second

// waiter is one wait for one cluster.
type waiter struct {
	client *kube.Client
	warn   Warn
	// cluster is as it was last seen. The wait is for its spec and not for the one that was written, which a restore
	// or the autoscaler may have changed since.
	cluster *unstructured.Unstructured
	planned map[string]any
	pending Pending

	waitsForNodes    bool
	reachesNodesLate bool

	// readySince is zero unless the cluster has been ready in every round since.
	readySince time.Time
	// message is the last thing that Rancher said of work in progress.
	message string
	quoter  quoter
	// planeRefusal is set if the last round was not allowed to read the control plane.
	planeRefusal error
	// failures has the operations that have failed during this wait.
	failures []error
}

func (w *waiter) run(ctx context.Context) error {
	if err := w.startOperations(ctx); err != nil {
		return err
	}
	err := w.poll(ctx, func() (string, error) { return w.check(ctx) })
	w.pending.Nodes = err != nil
	return errors.Join(append(w.failures, err)...)
}

// AwaitNodes waits until the nodes run the cluster's spec. It reports whether the cluster has any. Its callers go on to take away
// what the last spec needed, so the QuietPeriod is not proof enough.
func AwaitNodes(ctx context.Context, client *kube.Client, cluster *unstructured.Unstructured) (hasNodes bool, err error) {
	w := &waiter{client: client, cluster: cluster, waitsForNodes: true}
	err = w.run(ctx)
	if err == nil && w.planeRefusal != nil {
		err = failure.New(failure.Refused, "%w. Only that object tells when the nodes of %s have a change, so grant get on it, and apply again",
			w.planeRefusal, cluster.GetName())
	}
	return hasBeenUp(w.cluster.Object), err
}

// poll reads the cluster and calls check, until that finds nothing lacking. It outlasts an outage of Rancher, and the
// 403 that a new cluster's creator gets at first.
func (w *waiter) poll(ctx context.Context, check func() (lack string, err error)) error {
	ref := kube.RefOf(w.cluster)
	return pollUntil(ctx, w.client, "wait any longer for "+ref.String(), func(ctx context.Context) (string, error) {
		live, err := w.client.Get(ctx, ref)
		if failure.Unless(err, failure.Gone) != nil {
			return "", err
		}
		if err != nil || live.GetUID() != w.cluster.GetUID() || live.GetDeletionTimestamp() != nil {
			return "", fmt.Errorf("cluster %q: %s %w", w.client.Name(), ref, wait.ErrDeleted)
		}
		said, err := w.quoter.quote(ctx, w.client, live, ranchersWord(live))
		if err != nil {
			return "", err
		}
		w.see(live, said)
		lack, err := check()
		if lack != "" && said != "" {
			lack += ". Rancher says: " + said
		}
		return lack, err
	})
}

func (w *waiter) see(live *unstructured.Unstructured, said string) {
	if !isReady(live) || live.GetGeneration() != w.cluster.GetGeneration() {
		w.readySince = time.Time{}
	}
	if isReady(live) && w.readySince.IsZero() {
		w.readySince = time.Now()
	}
	w.cluster, w.message = live, cmp.Or(said, w.message)
}

// isReady says what the cluster's own status does, which may be stale.
func isReady(cluster *unstructured.Unstructured) bool {
	isAccepted := isObserved(cluster) && conditionOf(cluster, "RKECluster").status != "False"
	return isAccepted && hasBeenUp(cluster.Object) && conditionOf(cluster, "Ready").isTrue()
}

// ranchersWord gives the message of the first condition that is not True. RKECluster has the controller's refusal of a
// spec, and Ready the planner's progress.
func ranchersWord(cluster *unstructured.Unstructured) string {
	for _, name := range []string{"Created", "RKECluster", "Ready", "Updated"} {
		if found := conditionOf(cluster, name); !found.isTrue() && found.message != "" {
			return found.message
		}
	}
	return ""
}

// check says what is still lacking. The control plane comes after the pools, since new machines put it back to work.
func (w *waiter) check(ctx context.Context) (string, error) {
	cluster := w.cluster.Object
	if text(cluster, "status", "clusterName") == "" {
		return "it has no management cluster yet", nil
	}
	needsNodes := w.waitsForNodes && rke(cluster) != nil && !awaitsRegistration(cluster)
	if !needsNodes && len(w.running()) == 0 {
		return "", nil
	}

	var poolLack string
	var poolsAreHidden bool
	if needsNodes {
		lack, err := w.checkPools(ctx)
		poolLack, poolsAreHidden = lack, apierrors.IsForbidden(err)
		if err != nil && !poolsAreHidden {
			return "", err
		}
	}
	plane, err := w.client.Get(ctx, controlPlaneOf(w.cluster))
	w.planeRefusal = nil
	switch {
	case failure.Is(err, failure.Gone):
		return "it has no control plane yet", nil
	case apierrors.IsForbidden(err):
		w.planeRefusal = err
		return cmp.Or(poolLack, w.checkWithoutControlPlane()), nil
	case err != nil:
		return "", err
	}
	lack := w.checkOperations(plane)
	if len(w.failures) > 0 {
		return "", nil // A failed operation may leave the cluster unready for good.
	}
	if lack != "" || !needsNodes {
		return lack, nil
	}
	return cmp.Or(poolLack, checkControlPlane(plane, w.cluster), w.checkReady(poolsAreHidden || w.reachesNodesLate)), nil
}

func (w *waiter) checkWithoutControlPlane() string {
	lack := w.checkReady(true)
	if lack == "" {
		for _, op := range w.running() {
			w.stopFollowing(op, "the provider's user may not get its rkecontrolplanes.rke.cattle.io, which alone tells success from failure")
		}
	}
	return lack
}

// checkReady also demands the QuietPeriod if mayBeStale.
func (w *waiter) checkReady(mayBeStale bool) string {
	switch {
	case w.readySince.IsZero():
		return "it is not ready"
	case mayBeStale && time.Since(w.readySince) < QuietPeriod:
		return fmt.Sprintf("it has been ready for less than %s, which may be from before the change", QuietPeriod)
	}
	return ""
}

// pollUntil repeats check until it finds nothing lacking. If time runs out, the error says "cannot" and the action, and
// what was lacking last.
func pollUntil(ctx context.Context, client *kube.Client, action string, check func(context.Context) (lack string, err error)) error {
	var lack string
	var obstacle error
	err := retry.Until(ctx, func() (bool, error) {
		// A client that has found Rancher down would otherwise never ask it again.
		found, err := check(transport.IgnoreCachedOutage(ctx))
		switch {
		case err == nil:
			lack, obstacle = found, nil
			return lack == "", nil
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case apierrors.IsForbidden(err), failure.Is(err, failure.Unreachable), failure.Of(err).Transient:
			obstacle = err
			return false, nil
		}
		return false, err
	})
	if err == nil || ctx.Err() == nil {
		return err
	}
	err = fmt.Errorf("cluster %q: cannot %s: %w", client.Name(), action, context.Cause(ctx))
	if lack != "" {
		err = fmt.Errorf("%w. When last seen, %s", err, lack)
	}
	if obstacle != nil {
		err = fmt.Errorf("%w. The last attempt failed: %s", err, obstacle.Error())
	}
	return err
}
