package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// operationsManager is the field manager of the requests.
const operationsManager = "farrier-operations"

// withdrawRequests removes the requests whose blocks were removed, which is how a stuck restore is ended. After an
// import, a missing block says nothing: the state has whatever the cluster had.
func (c Change) withdrawRequests(ctx context.Context, client *kube.Client) error {
	if c.Imported {
		return nil
	}
	for _, op := range operations {
		previous := op.requestIn(rke(c.Previous))
		isRemoved := op.requestIn(rke(c.Planned)) == nil && previous.is(op.requestIn(rke(c.live())))
		if op.isCounter || !isRemoved {
			continue
		}
		if _, err := op.write(ctx, client, c.Live, nil, previous.is); err != nil {
			return err
		}
	}
	return nil
}

// write replaces the whole request, or removes it for nil, if replaces accepts the one that the cluster has at that
// moment. It gives the cluster as it then is.
func (op operation) write(ctx context.Context, client *kube.Client, cluster *unstructured.Unstructured, request any, replaces func(*Request) bool) (*unstructured.Unstructured, error) {
	ref, uid := kube.RefOf(cluster), cluster.GetUID()
	err := run.Edit(ctx, client, ref, func(bool) error {
		live, err := client.Get(ctx, ref)
		if err != nil {
			return err
		}
		if live.GetUID() != uid {
			return fmt.Errorf("cluster %q: %s was replaced by another of that name; plan again", client.Name(), ref)
		}
		cluster = live
		next := live.DeepCopy().Object
		config, hasConfig := rke(next).(map[string]any)
		if !hasConfig || !replaces(op.requestIn(config)) {
			return nil
		}
		delete(config, op.field)
		if request != nil {
			config[op.field] = request
		}
		change := kube.Change{From: live, To: next, Preconditions: [][]string{{"spec", "rkeConfig", op.field}}}
		written, err := client.Change(ctx, change, kube.WriteOptions{FieldManager: operationsManager})
		cluster = cmp.Or(written, live)
		return err
	})
	return cluster, err
}

// startOperations writes each request that is not known to have been written.
func (w *waiter) startOperations(ctx context.Context) (err error) {
	for _, op := range operations {
		progress, isPending := w.pending.Operations[op.field]
		if !isPending || progress.Started {
			continue
		}
		isNew := func(live *Request) bool { return !progress.Request.is(live) && !progress.Request.isBehind(live) }
		w.cluster, err = op.write(ctx, w.client, w.cluster, rke(w.planned, op.field), isNew)
		if err != nil {
			return fmt.Errorf("%w. The next apply starts the %s, unless this one has", err, op.noun)
		}
		progress.Started = true
		w.pending.Operations[op.field] = progress
	}
	return nil
}

// checkOperations says which operation is still running. It takes those that have succeeded off the pending ones, and
// notes the failure of others.
func (w *waiter) checkOperations(plane *unstructured.Unstructured) (lack string) {
	for _, op := range w.running() {
		progress := w.pending.Operations[op.field]
		switch phase := op.phase(plane, &progress.Request); {
		case phase == op.done:
			delete(w.pending.Operations, op.field)
		case phase == "Failed":
			progress.Failure = w.describeFailure(op)
			w.pending.Operations[op.field] = progress
			w.failures = append(w.failures, errors.New(progress.Failure))
		case !progress.Request.is(op.requestIn(rke(w.cluster.Object))):
			w.stopFollowing(op, "someone else has changed its request")
		case phase == "":
			lack = cmp.Or(lack, "the "+op.noun+" has not finished")
		default:
			lack = cmp.Or(lack, fmt.Sprintf("the %s is in phase %s", op.noun, phase))
		}
	}
	return lack
}

// running lists the operations whose end has not been seen.
func (w *waiter) running() []operation {
	return slices.DeleteFunc(slices.Clone(operations), func(op operation) bool {
		progress, isPending := w.pending.Operations[op.field]
		return !isPending || progress.Failure != ""
	})
}

func (w *waiter) stopFollowing(op operation, reason string) {
	delete(w.pending.Operations, op.field)
	w.warn("The outcome of the "+op.noun+" is not known",
		fmt.Sprintf("The %s of cluster %q was asked for, but %s. Check it in Rancher's dashboard.", op.noun, w.cluster.GetName(), reason))
}

// phase gives "" until the control plane's status is about this request. A certificate rotation shows only its end.
func (op operation) phase(plane *unstructured.Unstructured, request *Request) string {
	status := get(plane.Object, "status")
	if op == certificateRotation {
		if generation, _ := number(status, "certificateRotationGeneration"); generation == request.Generation {
			return op.done
		}
		return ""
	}
	if !request.is(op.requestIn(status)) {
		return ""
	}
	return text(status, op.field+"Phase")
}

func (w *waiter) describeFailure(op operation) string {
	said := "Rancher's log has the reason"
	if w.message != "" {
		said = fmt.Sprintf("Rancher last said: %q", w.message)
	}
	return fmt.Sprintf("Cluster %q: the %s of %s failed. %s. It is not started again until you raise the generation of %s.",
		w.client.Name(), op.noun, kube.RefOf(w.cluster), said, op.block)
}
