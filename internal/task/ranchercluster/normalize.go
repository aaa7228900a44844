package ranchercluster

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/typed/schema"
)

// This file knows what Rancher changes in a Cluster without changing its meaning.

// normalize gives a value without what Rancher adds or spells out, and nil if that leaves nothing. Rancher's controllers
// write the whole typed object back, with its empty structs and zeros.
func normalize(at location, value any) any {
	value = withoutPodSecurity(at, value)
	if at.isInFreeForm() {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, child := range value {
			if !isBlank(at.child(key), child) {
				fields[key] = normalize(at.child(key), child)
			}
		}
		if len(fields) == 0 && !at.zeroCounts() {
			return nil
		}
		return fields
	case []any:
		return normalizeEntries(at, value)
	}
	isZero := slices.Contains([]any{"", false, int64(0)}, value)
	if isZero && !at.zeroCounts() {
		return nil
	}
	return value
}

func normalizeEntries(at location, list []any) any {
	if len(list) == 0 {
		return nil
	}
	entries := slices.Clone(list)
	for i, entry := range list {
		if _, isMap := entry.(map[string]any); isMap {
			fields, _ := normalize(at, entry).(map[string]any)
			entries[i] = clone(fields)
		}
	}
	return entries
}

// isBlank reports whether a value means the same as no value.
func isBlank(at location, value any) bool {
	if value == nil {
		return !at.isInFreeForm()
	}
	return normalize(at, value) == nil
}

// same reports whether two values mean the same to Rancher.
func same(at location, a, b any) bool {
	switch {
	case at.is(atManifest) && schema.SameDocuments(a, b):
		return true
	case slices.Contains(at, "overrideResourceRequirements") && document.SameQuantity(a, b):
		return true
	}
	return reflect.DeepEqual(normalize(at, a), normalize(at, b))
}

var atAPIServerArgs = atGlobalConfig.child("kube-apiserver-arg")

// withoutPodSecurity takes out the two entries that Rancher's webhook keeps for a pod security template. It puts them
// back into every write that needs them, and takes them out of every other.
func withoutPodSecurity(at location, value any) any {
	list, isList := value.([]any)
	switch {
	case isList && at.is(atAPIServerArgs):
		list = slices.DeleteFunc(slices.Clone(list), isPodSecurityArg)
	case isList && at.is(atSelectorFiles):
		list = slices.DeleteFunc(slices.Clone(list), isPodSecurityFile)
	default:
		return value
	}
	if len(list) == 0 {
		return nil
	}
	return list
}

func isPodSecurityArg(arg any) bool {
	const form = "admission-control-config-file=/etc/rancher/%s/config/rancher-psact.yaml"
	return arg == fmt.Sprintf(form, "rke2") || arg == fmt.Sprintf(form, "k3s")
}

func isPodSecurityFile(entry any) bool {
	sources := schema.Entries(schema.Get(entry, "fileSources"))
	if len(sources) != 1 {
		return false
	}
	name, _ := schema.Get(sources[0], "secret", "name").(string)
	items := schema.Entries(schema.Get(sources[0], "secret", "items"))
	hasKey := len(items) == 1 && schema.Get(items[0], "key") == "admission-config-psact"
	return hasKey && strings.HasSuffix(name, "-admission-configuration-psact")
}

// isConsumed reports whether Rancher acts on the annotation here, and then deletes it.
func isConsumed(at location) bool {
	return at.is(atAnnotations.child("provisioning.cattle.io/enable-scheduling-customization")) ||
		at.is(atAnnotations.child("provisioning.cattle.io/enable-fleet-scheduling-customization"))
}

const (
	cloudConfigKey = "cloud-provider-config"
	secretScheme   = "secret://"
)

// isMigrated reports whether live is what Rancher's migrator makes of an inline cloud-provider-config: a reference to
// a Secret of its own.
func isMigrated(at location, configured, live any) bool {
	if !at.is(atSelectorConfig.child(cloudConfigKey)) {
		return false
	}
	ref, isReference := secretOf(live)
	_, wasReference := secretOf(configured)
	return isReference && !wasReference && strings.HasPrefix(ref.Name, "harvester-cloud-provider-config-")
}

// secretOf reads secret://NAMESPACE:NAME.
func secretOf(value any) (ref kube.Ref, ok bool) {
	text, _ := value.(string)
	id, hasScheme := strings.CutPrefix(text, secretScheme)
	namespace, name, hasName := strings.Cut(id, ":")
	return kube.Core("Secret", namespace, name), hasScheme && hasName
}
