package kube_test

import (
	"testing"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

func TestACachedErrorCallsTheClusterByEachCallersName(t *testing.T) {
	first := connect(t, cluster.Config())
	second := first.Named("c-m-abc")
	missing := kube.Core("ConfigMap", "default", "missing")

	_, err := first.GetCached(t.Context(), missing)
	expectFailure(t, err, failure.Gone, `cluster "lab": cannot read`)
	_, err = second.GetCached(t.Context(), missing)
	expectFailure(t, err, failure.Gone, `cluster "c-m-abc": cannot read`)
	if first.Key() != second.Key() || first.Key() == connect(t, cluster.Config()).Key() {
		t.Error("a key must be that of a connection, whatever its name")
	}
}
