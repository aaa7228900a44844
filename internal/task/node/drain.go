package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

const evictionsAtOnce = 10

// Never is the forceAfter that respects disruption budgets to the end.
const Never time.Duration = -1

// Drain cordons the node and evicts the pods that it has then, except DaemonSets' and mirror pods. A node that is gone is done.
//
// Pods that are still there after forceAfter are deleted without a grace period, whatever their budgets say. Drain returns their names.
func (n Node) Drain(ctx context.Context, client *kube.Client, forceAfter time.Duration) (forced []string, err error) {
	if object, err := n.fetch(ctx, client); object == nil {
		return nil, err
	}
	if err := requirePermissions(ctx, client, forceAfter != Never); err != nil {
		return nil, err
	}
	if err := n.cordon(ctx, client); err != nil {
		return nil, err
	}

	d := drain{node: n, client: client}
	start := time.Now()
	err = retry.Until(ctx, func() (bool, error) {
		pods, err := d.pods(ctx)
		if len(pods) == 0 {
			return true, err
		}
		triedEviction := d.blocked != nil
		overdue := forceAfter != Never && time.Since(start) >= forceAfter
		if triedEviction && overdue {
			forced, err = d.force(ctx, pods)
			return true, err
		}
		return false, d.evict(ctx, pods)
	})
	if err != nil && ctx.Err() != nil && len(d.blocked) > 0 {
		return nil, d.unfinished(context.Cause(ctx))
	}
	return forced, err
}

// requirePermissions comes first because a node that is cordoned and half drained is worse off than one left alone.
func requirePermissions(ctx context.Context, client *kube.Client, force bool) error {
	onPods := []string{"list"}
	if force {
		onPods = append(onPods, "delete")
	}
	return errors.Join(
		client.RequirePermissions(ctx, kube.Permissions{Resource: "nodes", Verbs: []string{"patch", "delete"}}),
		client.RequirePermissions(ctx, kube.Permissions{Resource: "pods", Verbs: onPods}),
		client.RequirePermissions(ctx, kube.Permissions{Resource: "pods/eviction", Verbs: []string{"create"}}),
	)
}

type drain struct {
	node   Node
	client *kube.Client
	// first are the pods of the first round. As for kubectl drain, later ones do not count: one that tolerates the cordon
	// comes back after every eviction.
	first sets.Set[types.UID]
	// blocked says what keeps each namespace/pod on the node, as of the last whole round.
	blocked map[string]string
}

// pods lists the pods that have to leave.
func (d *drain) pods(ctx context.Context) ([]*unstructured.Unstructured, error) {
	onNode := fields.OneTermEqualSelector("spec.nodeName", d.node.Name).String()
	pods, err := d.client.List(ctx, kube.Query{APIVersion: "v1", Kind: "Pod", FieldSelector: onNode})
	if err != nil {
		return nil, err
	}
	// Pods know their node only by name. If ours is still there after the list was made, they are not a successor's.
	if object, err := d.node.fetch(ctx, d.client); object == nil {
		return nil, err
	}
	if d.first == nil {
		d.first = sets.New[types.UID]()
		for _, pod := range pods {
			d.first.Insert(pod.GetUID())
		}
	}
	return slices.DeleteFunc(pods, func(pod *unstructured.Unstructured) bool { return skippedByDrain(pod) || !d.first.Has(pod.GetUID()) }), nil
}

func (d *drain) evict(ctx context.Context, pods []*unstructured.Unstructured) error {
	reasons := make([]string, len(pods))
	var evictions errgroup.Group
	evictions.SetLimit(evictionsAtOnce)
	for i, pod := range pods {
		evictions.Go(func() (err error) {
			reasons[i], err = evict(ctx, d.client, pod)
			return err
		})
	}
	if err := evictions.Wait(); err != nil {
		return fmt.Errorf("draining Node %s, which stays cordoned: %w", d.node.Name, err)
	}
	d.blocked = map[string]string{}
	for i, pod := range pods {
		if reasons[i] != "" {
			d.blocked[podName(pod)] = reasons[i]
		}
	}
	return nil
}

func (d *drain) force(ctx context.Context, pods []*unstructured.Unstructured) ([]string, error) {
	var names []string
	var deletions errgroup.Group
	deletions.SetLimit(evictionsAtOnce)
	for _, pod := range pods {
		names = append(names, podName(pod))
		deletions.Go(func() error { return deleteNow(ctx, d.client, pod) })
	}
	return names, deletions.Wait()
}

func (d *drain) unfinished(cause error) error {
	var list strings.Builder
	for _, pod := range slices.Sorted(maps.Keys(d.blocked)) {
		fmt.Fprintf(&list, "  %s: %s\n", pod, d.blocked[pod])
	}
	return fmt.Errorf("cluster %q: Node %s is cordoned but not drained (%w). These pods are still on it:\n\n%s\n"+
		"Make room for them elsewhere or relax their budgets, and run again. If the machine is dead, apply force_after to this node first",
		d.client.Name(), d.node.Name, cause, &list)
}
