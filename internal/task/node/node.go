// Package node waits for machines to join a cluster, and takes them out of it again as "kubectl drain" does.
package node

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// Node is one registration of a machine. A machine that joins later under the same name is another Node.
type Node struct {
	Name string
	UID  types.UID
	// OwnerID is that of the resource which owns the node.
	OwnerID string
}

func ref(name string) kube.Ref { return kube.Core("Node", "", name) }

// is reports whether object, which may be nil, is this node.
func (n Node) is(object *unstructured.Unstructured) bool {
	return object != nil && object.GetUID() == n.UID
}

// Find gives the node that has this name now, with the owner id that it is marked with.
func Find(ctx context.Context, client *kube.Client, name string) (Node, error) {
	object, err := client.Get(ctx, ref(name))
	if err != nil {
		return Node{}, err
	}
	return Node{Name: name, UID: object.GetUID(), OwnerID: ownerOf(object)}, nil
}

// CheckExists fails with Gone if the node has been deleted, whether or not another has its name.
func (n Node) CheckExists(ctx context.Context, client *kube.Client) error {
	object, err := client.GetCached(ctx, ref(n.Name))
	if err == nil && !n.is(object) {
		return failure.New(failure.Gone, "cluster %q: another node has joined as %s", client.Name(), n.Name)
	}
	return err
}

// Await waits until a node of this name has registered and, with ready, until it is Ready.
func Await(ctx context.Context, client *kube.Client, name string, ready bool) (Node, error) {
	pending := ""
	object, err := client.Await(ctx, ref(name), func(object *unstructured.Unstructured) (bool, error) {
		pending = notReadyReason(object, ready)
		return pending == "", nil
	})
	switch {
	case err == nil:
		return Node{Name: name, UID: object.GetUID()}, nil
	case pending != "" && ctx.Err() != nil:
		return Node{}, fmt.Errorf("%w. %s", err, pending)
	}
	return Node{}, err
}

// notReadyReason says why the wait goes on, or is empty if it is over.
func notReadyReason(object *unstructured.Unstructured, ready bool) string {
	switch {
	case object == nil:
		return "It has not registered: check that the join succeeded, and that the machine's host name is this name in lower case"
	case object.GetDeletionTimestamp() != nil:
		return fmt.Sprintf("An earlier node of that name is still being deleted, held by the finalizers %q", object.GetFinalizers())
	case !ready:
		return ""
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	reason := "its kubelet has reported nothing"
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		if condition["type"] != "Ready" {
			continue
		}
		if condition["status"] == "True" {
			return ""
		}
		reason = "its kubelet gives no reason"
		if message, ok := condition["message"].(string); ok {
			reason = message
		}
	}
	return fmt.Sprintf("It has registered but is not Ready (%s). A node needs a network plugin for that: install one first, or set wait_for_ready = false", reason)
}
