package document_test

import (
	"testing"

	"terraform-provider-farrier/internal/base/document"
)

func TestAListWhoseItemsAreNoListIsNotTakenForAnEmptyOne(t *testing.T) {
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": map[string]any{"apiVersion": "v1", "kind": "Pod"}}
	_, err := document.Manifests([]any{list})
	if err == nil || err.Error() != "document 1: items is no list" {
		t.Errorf("got the error %v", err)
	}
}
