package apply

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// OwnerAnnotation marks an object that a Farrier resource owns. Its value is a format version and the owner id, as in
// "v2:0a1b...".
const OwnerAnnotation = record.OwnerAnnotation

const (
	ownerVersion = 2
	// In format 1 the id was a digest of the owner's configuration, and changed with it.
	digestVersion = 1
)

// markFor gives the part of an object that marks it as the owner's.
func markFor(owner string) map[string]any {
	mark := fmt.Sprintf("v%d:%s", ownerVersion, owner)
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{OwnerAnnotation: mark}}}
}

func parseMark(live *unstructured.Unstructured) (version int, owner string) {
	mark, _ := mapAt(live.Object, "metadata", "annotations")[OwnerAnnotation].(string)
	prefix, owner, _ := strings.Cut(mark, ":")
	version, _ = strconv.Atoi(strings.TrimPrefix(prefix, "v"))
	return version, owner
}

// OwnerOf gives the owner id that an object is marked with, or "".
func OwnerOf(live *unstructured.Unstructured) string {
	_, owner := parseMark(live)
	return owner
}

func checkMark(client *kube.Client, live *unstructured.Unstructured) error {
	version, _ := parseMark(live)
	if err := versioned.Check(version, ownerVersion); err != nil {
		return fmt.Errorf("cluster %q: the annotation %s of %s %w", client.Name(), OwnerAnnotation, kube.RefOf(live), err)
	}
	return nil
}

// transferMark makes another resource the owner of live.
func transferMark(ctx context.Context, client *kube.Client, live *unstructured.Unstructured, successor string) error {
	marked := merge(live.Object, markFor(successor))
	change := kube.Change{From: live, To: marked, Preconditions: [][]string{{"metadata", "annotations", record.Annotation}}}
	_, err := client.Change(ctx, change, kube.WriteOptions{})
	return err
}
