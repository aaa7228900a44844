package ranchercluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/field"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/typed/schema"
)

// The engine has one version for all the write-only values of an object, and a cluster has one for each argument. So
// this file decides which arguments are written anew, and the engine is given the values that result.

// Written is what a state keeps of one write-only argument.
type Written struct {
	Version string `json:"version,omitempty"`
	// Outline has the argument's keys, with NotShown for each value.
	Outline any `json:"outline"`
}

// slot is a place for a write-only argument, whether or not the configuration fills it.
type slot struct {
	// key tells it from the others, wherever its block moves to.
	key string
	at  location
	// path leads to its plain twin in the manifest of the same arguments.
	path field.Path
	// recordedAs starts the paths under which the record has its values.
	recordedAs string
	// variable is the name of an environment variable.
	variable string

	value, version any
}

// slotsOf gives the slots of the arguments, which have been encoded as manifest.
func slotsOf(arguments schema.Value, manifest map[string]any) []slot {
	rke := arguments["rke_config"]
	slots := []slot{
		newSlot(atGlobalConfig, rke, "machine_global_config_wo"),
		newSlot(atChartValues, rke, "chart_values_wo"),
		newSlot(atManifest, rke, "additional_manifest_wo"),
	}
	for i, key := range atEnvVars.keysOf(atEnvVars.get(manifest)) {
		entry := schema.Entries(arguments["agent_env_vars"])[i]
		s := newSlot(atEnvVars.child("value"), entry, "value_wo").inEntry(i, key)
		s.variable, _ = schema.Get(entry, "name").(string)
		s.recordedAs = objectpath.Fields(atEnvVars...).Key(map[string]any{"name": s.variable}).String()
		slots = append(slots, s)
	}
	for i, key := range atSelectors.keysOf(atSelectors.get(manifest)) {
		s := newSlot(atSelectorConfig, schema.Entries(schema.Get(rke, "machine_selector_config"))[i], "config_wo").inEntry(i, key)
		// These entries have no name, so the record can only have their list whole.
		s.recordedAs = atSelectors.String()
		slots = append(slots, s)
	}
	return slots
}

func newSlot(at location, block any, name string) slot {
	return slot{key: name, at: at, path: at.path(), recordedAs: at.String(), value: schema.Get(block, name), version: schema.Get(block, name+"_version")}
}

func (s slot) inEntry(index int, key string) slot {
	s.key += "[" + key + "]"
	s.path = s.at.parent().path().Child(index).Child(s.at.last())
	return s
}

// content gives the slot's value as it goes into the cluster, or nil. What is kept in a Secret is left out.
func (s slot) content() any {
	content := s.value
	switch value := s.value.(type) {
	case string:
		if slices.ContainsFunc(freeForm, s.at.is) {
			content, _ = schema.YAMLObject.ParseObject(value) // Validate has accepted it.
		}
	case map[string]any:
		settings := maps.Clone(value)
		maps.DeleteFunc(settings, func(_ string, setting any) bool { return setting == nil })
		if s.cloudConfig() != nil {
			delete(settings, cloudConfigKey)
		}
		content = settings
	}
	if fields, isMap := content.(map[string]any); content == "" || isMap && len(fields) == 0 {
		return nil
	}
	return content
}

// cloudConfig gives the slot's inline cloud-provider-config, which may be unknown, or nil.
func (s slot) cloudConfig() any {
	value := schema.Get(s.value, cloudConfigKey)
	if _, isReference := secretOf(value); isReference || value == "" {
		return nil
	}
	return value
}

// keeps reports whether the values that were written stay, whatever the configured ones are.
func (s slot) keeps(was Written, drift []string) bool {
	hasDrifted := slices.ContainsFunc(drift, func(path string) bool { return strings.HasPrefix(path, s.recordedAs) })
	return was.Version != "" && s.version == was.Version && !hasDrifted
}

// layOver merges a value over the slot's plain twin.
func (s slot) layOver(manifest map[string]any, value any) {
	plain := s.path.Get(manifest)
	if s.at.is(atManifest) {
		value = joinManifests(plain, value)
	}
	put(manifest, s.path, overlay(s.at, plain, value))
}

const documentSeparator = "\n---\n"

func joinManifests(plain, writeOnly any) any {
	for _, opaque := range []any{schema.Unknown, redact.NotShown} {
		if plain == opaque || writeOnly == opaque {
			return opaque
		}
	}
	if plain == nil {
		return writeOnly
	}
	return strings.TrimSuffix(fmt.Sprint(plain), "\n") + documentSeparator + fmt.Sprint(writeOnly)
}

// keptManifests gives the write-only part of the additional manifest, to follow a plain part that has changed. It gives
// nil if live does not start with the previous plain part.
func keptManifests(previous, live any) any {
	whole, _ := live.(string)
	kept, found := strings.CutPrefix(whole, fmt.Sprint(joinManifests(previous, "")))
	if !found {
		return nil
	}
	return kept
}

func outlineOf(value any) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return redact.NotShown
	}
	outline := make(map[string]any, len(fields))
	for key, child := range fields {
		outline[key] = outlineOf(child)
	}
	return outline
}

// pick gives the parts of a value that the outline has.
func pick(at location, outline, value any) any {
	keys, isMap := outline.(map[string]any)
	if !isMap {
		return withoutPodSecurity(at, value)
	}
	picked := map[string]any{}
	for key, child := range keys {
		picked[key] = pick(at.child(key), child, schema.Get(value, key))
	}
	return picked
}

// writeOnlyValues gives what the record is to treat as write-only in a cluster that has been merged.
func writeOnlyValues(slots []slot, written map[string]Written, merged map[string]any) map[string]any {
	values := map[string]any{}
	var variables []any
	for _, s := range slots {
		was, isFilled := written[s.key]
		switch {
		case !isFilled:
		case s.variable != "":
			entries := schema.Entries(atEnvVars.get(merged))
			variables = append(variables, entries[slices.IndexFunc(entries, func(entry any) bool { return objectpath.NameOf(entry) == s.variable })])
			put(values, atEnvVars.path(), variables)
		case s.at.is(atSelectorConfig):
			put(values, atSelectors.path(), atSelectors.get(merged))
		default:
			put(values, s.path, pick(s.at, was.Outline, s.at.get(merged)))
		}
	}
	return clone(values)
}
