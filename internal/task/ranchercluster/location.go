package ranchercluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/typed/schema"
)

// location is a place in a Cluster, as the keys that lead to it. The entries of a list have the list's location.
type location []string

var (
	atAnnotations    = location{"metadata", "annotations"}
	atEnvVars        = location{"spec", "agentEnvVars"}
	atRKEConfig      = location{"spec", "rkeConfig"}
	atPools          = atRKEConfig.child("machinePools")
	atGlobalConfig   = atRKEConfig.child("machineGlobalConfig")
	atChartValues    = atRKEConfig.child("chartValues")
	atManifest       = atRKEConfig.child("additionalManifest")
	atSelectorFiles  = atRKEConfig.child("machineSelectorFiles")
	atSelectors      = atRKEConfig.child("machineSelectorConfig")
	atSelectorConfig = atSelectors.child("config")
)

func (at location) child(key string) location { return append(slices.Clip(at), key) }

func (at location) is(other location) bool { return slices.Equal(at, other) }

func (at location) isBelow(other location) bool {
	return len(at) > len(other) && at[:len(other)].is(other)
}

func (at location) last() string {
	if len(at) == 0 {
		return ""
	}
	return at[len(at)-1]
}

func (at location) parent() location { return at[:max(len(at)-1, 0)] }

func (at location) String() string { return strings.Join(at, ".") }

func (at location) path() (path field.Path) {
	for _, key := range at {
		path = append(path, key)
	}
	return path
}

func (at location) get(object map[string]any) any { return schema.Get(object, at...) }

// freeForm are the objects that have no schema. Every key and value in them counts, a null or an empty map too.
var freeForm = []location{atGlobalConfig, atChartValues, atSelectorConfig}

func (at location) isInFreeForm() bool { return slices.ContainsFunc(freeForm, at.isBelow) }

// mayBeSecret reports whether the value here is one that has a write-only twin.
func (at location) mayBeSecret() bool {
	return at.isInFreeForm() || at.is(atManifest) || at.is(atEnvVars.child("value"))
}

// usersMaps are the other maps whose keys the user chooses.
var usersMaps = []string{
	"labels", "annotations", "machineDeploymentLabels", "machineDeploymentAnnotations", "matchLabels", "configs", "mirrors", "rewrite",
}

// pointers are the fields in which Rancher tells a zero from nothing.
var pointers = []string{
	"quantity", "autoscalingMinSize", "autoscalingMaxSize", "maxSurge", "maxUnavailable", "ignoreDaemonSets", "enableNetworkPolicy",
	"labelSelector", "namespaceSelector",
}

// zeroCounts reports whether a zero or an empty map here differs from nothing.
func (at location) zeroCounts() bool {
	return at.isInFreeForm() || slices.Contains(usersMaps, at.parent().last()) || slices.Contains(pointers, at.last())
}

// isShared reports whether the keys here are independent, so that those of others outlive the configured ones. Any
// other map is one structure, which goes whole.
func (at location) isShared() bool {
	isFreeForm := at.isInFreeForm() || slices.ContainsFunc(freeForm, at.is)
	hasSharedParts := at.is(atRKEConfig) || at.is(atRKEConfig.child("registries"))
	return isFreeForm || hasSharedParts || slices.Contains(usersMaps, at.last())
}

// isKeyed reports whether the list here is merged entry by entry.
func (at location) isKeyed() bool { return at.is(atPools) || at.is(atEnvVars) || at.is(atSelectors) }

// keysOf identifies the entries of a keyed list: by name, or by the machines that they select. Entries that this does
// not tell apart go by their order among themselves. It gives nil while one is unknown.
func (at location) keysOf(list any) (keys []string) {
	seen := map[string]int{}
	for _, entry := range schema.Entries(list) {
		identity := schema.Get(entry, "name")
		if at.is(atSelectors) {
			identity = normalize(at.child("machineLabelSelector"), schema.Get(entry, "machineLabelSelector"))
		}
		if entry == schema.Unknown || !schema.Known(identity) {
			return nil
		}
		key, _ := document.EncodeJSON(identity) // Plain values always encode.
		keys = append(keys, fmt.Sprintf("%s#%d", key, seen[key]))
		seen[key]++
	}
	return keys
}

// byKey gives the entries of a keyed list by keysOf.
func (at location) byKey(list any) map[string]any {
	entries := map[string]any{}
	for i, key := range at.keysOf(list) {
		entries[key] = schema.Entries(list)[i]
	}
	return entries
}

// put sets a value, and makes the maps on the way. Below an unknown value there is nothing to set.
func put(parent any, path field.Path, value any) {
	if entries, ok := parent.([]any); ok {
		put(entries[path[0].(int)], path[1:], value)
		return
	}
	fields, ok := parent.(map[string]any)
	if !ok {
		return
	}
	key, _ := path[0].(string)
	switch {
	case len(path) > 1 && fields[key] == nil && value == nil:
	case len(path) > 1:
		if fields[key] == nil {
			fields[key] = map[string]any{}
		}
		put(fields[key], path[1:], value)
	case value == nil:
		delete(fields, key)
	default:
		fields[key] = value
	}
}

// clone copies a plain value, which may have unknown parts.
func clone[T any](value T) T {
	switch value := any(value).(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			fields[key] = clone(child)
		}
		return any(fields).(T)
	case []any:
		entries := make([]any, len(value))
		for i, entry := range value {
			entries[i] = clone(entry)
		}
		return any(entries).(T)
	}
	return value
}

// holds reports whether a plain value has the text anywhere in it.
func holds(value any, text string) bool {
	holdsText := func(child any) bool { return holds(child, text) }
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsText)
	case []any:
		return slices.ContainsFunc(value, holdsText)
	}
	return value == text
}
