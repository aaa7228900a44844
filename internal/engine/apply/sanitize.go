package apply

import (
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// serverMetadata is in a manifest only because it was exported from a cluster.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink", "managedFields",
}

// managedAnnotations are those that Farrier or a controller rewrites as it goes. An exported manifest has them too, and
// to insist on its values would be a fight without end.
var managedAnnotations = []string{
	OwnerAnnotation, record.Annotation,
	"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", "cattle.io/status", "field.cattle.io/publicEndpoints",
}

// sanitize copies a document without what must not be sent.
func sanitize(document map[string]any, ref kube.Ref) map[string]any {
	document = withoutNulls(document)
	metadata := mapAt(document, "metadata")
	for _, name := range serverMetadata {
		delete(metadata, name)
	}
	for _, key := range managedAnnotations {
		delete(mapAt(metadata, "annotations"), key)
	}
	for _, name := range []string{"labels", "annotations"} {
		entries := mapAt(metadata, name)
		if entries != nil && len(entries) == 0 {
			delete(metadata, name)
		}
	}
	if ref.Kind == "ClusterRole" && hasAggregatedRules(document) {
		delete(document, "rules")
	}
	if ref.IsSecret() {
		encodeContent(document)
	}
	return document
}

// hasAggregatedRules reports whether a controller fills in a role's rules. Vendors' bundles give those as an empty list.
func hasAggregatedRules(role map[string]any) bool {
	rules, _ := role["rules"].([]any)
	return len(rules) == 0 && role["aggregationRule"] != nil
}
