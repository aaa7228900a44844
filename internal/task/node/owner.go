package node

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// OwnerAnnotation holds the owner id of the one resource that may drain and delete a node.
const OwnerAnnotation = "farrier.io/node-owner"

func ownerOf(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[OwnerAnnotation]
}

// OwnedError says that a node is marked as another resource's.
type OwnedError struct{ Cluster, Name, OwnerID string }

func (e *OwnedError) Error() string {
	text := fmt.Sprintf("cluster %q: Node %s belongs to another farrier_node", e.Cluster, e.Name)
	resume := run.ResumeAdvice(e.OwnerID)
	if resume == "" {
		return text + " of this configuration; remove one"
	}
	return fmt.Sprintf("%s, and was left as it is.\n\n%s.\n\nIf this resource has only changed its address, add a moved block. "+
		"If create_before_destroy is replacing it, the new machine needs another name. "+
		`If another state manages the node, set on_destroy = "keep" to only wait for it.`, text, resume)
}

// hasOtherOwner reports whether object is marked as another resource's. An unmarked node belongs to whichever resource
// has its uid, as after an import.
func (n Node) hasOtherOwner(object *unstructured.Unstructured) bool {
	return ownerOf(object) != "" && ownerOf(object) != n.OwnerID
}

// SetOwner marks the node with its OwnerID. It gives an *OwnedError if another resource's mark is there.
func (n Node) SetOwner(ctx context.Context, client *kube.Client) error {
	return n.edit(ctx, client, func(object *unstructured.Unstructured) (map[string]any, error) {
		owner := ownerOf(object)
		if owner == n.OwnerID {
			return nil, nil
		}
		if n.hasOtherOwner(object) && !run.Resumes(owner) {
			return nil, &OwnedError{Cluster: client.Name(), Name: n.Name, OwnerID: owner}
		}
		return ownerPatch(n.OwnerID), nil
	})
}

// RemoveOwner takes the resource's mark off whichever node has the name, and leaves all else as it is.
func (n Node) RemoveOwner(ctx context.Context, client *kube.Client) error {
	current, err := Find(ctx, client, n.Name)
	if err != nil {
		return failure.Unless(err, failure.Gone)
	}
	return current.edit(ctx, client, func(object *unstructured.Unstructured) (map[string]any, error) {
		if ownerOf(object) == "" || n.hasOtherOwner(object) {
			return nil, nil
		}
		return ownerPatch(nil), nil
	})
}

// ownerPatch sets the mark to an owner id, or removes it for nil.
func ownerPatch(mark any) map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{OwnerAnnotation: mark}}}
}
