package patch

import (
	"context"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// companionWarnings is for a target that does not exist yet. The rights that Rancher grants by name will come with it,
// and those on the Secrets of a namespace will not.
func companionWarnings(ctx context.Context, client *kube.Client, spec Spec) []run.Warning {
	if !spec.needsCompanion() || !spec.ref().IsGrantedByName() {
		return nil
	}
	err := record.Store{Client: client, CompanionNamespace: spec.CompanionNamespace}.Require(ctx, spec.Namespace)
	if !failure.Is(err, failure.Forbidden) {
		return nil
	}
	return []run.Warning{{Summary: "The patch needs rights on Secrets", Detail: "Unless they are granted by then, apply will fail, because " + err.Error()}}
}
