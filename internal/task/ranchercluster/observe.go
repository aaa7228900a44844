package ranchercluster

import (
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/typed/schema"
)

// Nothing says whether a value in a free-form object, an environment variable or the additional manifest is a secret,
// until the configuration gives it as plain or as write-only. So none of these is ever read into a state.

// publicSettings are the keys of RKE2's and K3s's configuration that are common, and never secret.
var publicSettings = []string{
	"cni", "cloud-provider-name", "cluster-cidr", "service-cidr", "cluster-dns", "cluster-domain", "disable", "ingress-controller",
	"profile", "system-default-registry", "tls-san", "write-kubeconfig-mode", "node-label", "node-taint",
}

// masked gives a value with NotShown in place of all in it that may be secret.
func masked(at location, value any) any {
	_, isReference := secretOf(value)
	isSetting := at.parent().is(atGlobalConfig) || at.parent().is(atSelectorConfig)
	if isSetting && (isReference || slices.Contains(publicSettings, at.last())) {
		return value
	}
	switch value := value.(type) {
	case nil, bool:
		return value
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			fields[key] = masked(at.child(key), child)
		}
		return fields
	case []any:
		if at.isKeyed() {
			entries := make([]any, len(value))
			for i, entry := range value {
				entries[i] = masked(at, entry)
			}
			return entries
		}
	}
	if at.mayBeSecret() {
		return redact.NotShown
	}
	return value
}

// observe gives live as a refresh is to read it. Plain is what the state's arguments say, and full is that with what
// write-only arguments and parts have laid over it. A value that they cover, or that means the same, reads as in plain.
// What plain lacks is left out wherever it may be secret.
func observe(at location, plain, full, live any) any {
	fields, isMap := plain.(map[string]any)
	_, isStillMap := full.(map[string]any)
	isUnchanged := live != absent && same(at, plain, live)
	switch {
	case at.isKeyed():
		return observeEntries(at, plain, full, live)
	case isMap && isStillMap && at.last() != "overrideAffinity":
		return observeFields(at, fields, full, live)
	case isUnchanged, !reflect.DeepEqual(plain, full), isMigrated(at, plain, live):
		return plain
	case live == absent && (isBlank(at, plain) || isConsumed(at)):
		return plain
	case live == absent:
		return absent
	}
	if _, hasKeys := live.(map[string]any); hasKeys && at.mayBeSecret() {
		return redact.NotShown
	}
	return masked(at, normalize(at, live))
}

func observeFields(at location, plain map[string]any, full, live any) any {
	found, isMap := live.(map[string]any)
	seen := map[string]any{}
	for key, value := range found {
		if child := at.child(key); !child.holdsSecrets() && !isBlank(child, value) {
			seen[key] = normalize(child, value)
		}
	}
	covering, _ := full.(map[string]any)
	for key, value := range plain {
		setValue(seen, key, observe(at.child(key), value, valueAt(covering, key), valueAt(found, key)))
	}
	isGone := !isMap && len(seen) == 0 && reflect.DeepEqual(any(plain), full)
	if isGone && at.zeroCounts() {
		return absent
	}
	return seen
}

// holdsSecrets reports whether anything at or in the value here may be secret, and it is left out unless configured.
func (at location) holdsSecrets() bool {
	leadsTo := func(inner location) bool { return inner.is(at) || inner.isBelow(at) }
	return at.mayBeSecret() || leadsTo(atEnvVars) || slices.ContainsFunc(freeForm, leadsTo)
}

// observeEntries gives the configured entries that are still there, in their configured order.
func observeEntries(at location, plain, full, live any) any {
	if live == absent {
		live = nil
	}
	covering, found := at.byKey(full), at.byKey(live)
	var seen []any
	for i, key := range at.keysOf(plain) {
		if found[key] != nil {
			seen = append(seen, observeFields(at, schema.Entries(plain)[i].(map[string]any), covering[key], found[key]))
		}
	}
	return seen
}
