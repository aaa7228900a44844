package bundle

import (
	"encoding/base64"
	"encoding/pem"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
)

// This file is what vendors' manifests mean without saying it.

// caFields are where a controller injects a CA, by kind.
var caFields = map[string]field.Path{
	"MutatingWebhookConfiguration":   {"webhooks", field.Wildcard{}, "clientConfig"},
	"ValidatingWebhookConfiguration": {"webhooks", field.Wildcard{}, "clientConfig"},
	"CustomResourceDefinition":       {"spec", "conversion", "webhook", "clientConfig"},
	"APIService":                     {"spec"},
}

// dropPlaceholderCAs leaves out each caBundle that holds no certificate, such as "Cg==", so that the injector alone owns the field.
func dropPlaceholderCAs(manifest map[string]any, ref kube.Ref) {
	pattern, hasCA := caFields[ref.Kind]
	if !hasCA || !kube.IsBuiltInGroup(groupKind(ref).Group) {
		return
	}
	for _, path := range pattern.Expand(manifest) {
		parent, _ := path.Get(manifest).(map[string]any)
		text, _ := parent["caBundle"].(string)
		decoded, _ := base64.StdEncoding.DecodeString(text) // What is not base64 is no certificate either.
		if block, _ := pem.Decode(decoded); block == nil {
			delete(parent, "caBundle")
		}
	}
}

// emptySecretKeys are the keys that a Secret has only so that a controller can fill them in.
func emptySecretKeys(it *item) (paths []field.Path) {
	if !it.ref.IsSecret() {
		return nil
	}
	for _, name := range []string{"data", "stringData"} {
		for _, path := range (field.Path{name, field.Wildcard{}}).Expand(it.manifest) {
			if path.Get(it.manifest) == "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// deletesItself reports whether the manifest is of a Job that goes away when it has finished.
func deletesItself(ref kube.Ref, manifest map[string]any) bool {
	return groupKind(ref) == jobKind && field.Path{"spec", "ttlSecondsAfterFinished"}.Get(manifest) != nil
}

// helmReleaseOf gives the namespace and name of the release that has installed an object, or "". live may be nil.
func helmReleaseOf(live *unstructured.Unstructured) string {
	if live == nil || annotationOf(live.Object, "meta.helm.sh/release-name") == "" {
		return ""
	}
	return annotationOf(live.Object, "meta.helm.sh/release-namespace") + "/" + annotationOf(live.Object, "meta.helm.sh/release-name")
}

// keepAnnotations are Helm's and cli-utils' ways to say that an object must not be deleted.
var keepAnnotations = []string{"helm.sh/resource-policy", "cli-utils.sigs.k8s.io/on-remove"}

func asksToStay(manifest map[string]any) bool {
	return slices.ContainsFunc(keepAnnotations, func(key string) bool { return annotationOf(manifest, key) == "keep" })
}
