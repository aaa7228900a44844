package patch

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// The directives of a strategic patch.
const (
	directive    = "$patch"
	retainKeys   = "$retainKeys"
	deleteFrom   = "$deleteFromPrimitiveList/"
	elementOrder = "$setElementOrder/"
)

func below(source []any, key any) []any { return append(slices.Clip(source), key) }

// fields compiles one map of a merge or strategic patch. live is what the object has there.
func (c *compiler) fields(path objectpath.Path, source []any, patch map[string]any, live any) error {
	liveFields, _ := live.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		var err error
		switch {
		case c.spec.Type != Merge && isDirective(name):
			err = c.directive(path, source, name, patch, liveFields)
		case len(path) == 0 && name == "stringData" && c.spec.ref().IsSecret():
			err = c.stringData(patch[name])
		default:
			err = c.value(path.Field(name), below(source, name), patch[name], liveFields[name], patch[elementOrder+name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isDirective(name string) bool {
	namesList := strings.HasPrefix(name, deleteFrom) || strings.HasPrefix(name, elementOrder)
	return namesList || name == directive || name == retainKeys
}

func (c *compiler) directive(path objectpath.Path, source []any, name string, patch, live map[string]any) error {
	entries, isList := patch[name].([]any)
	switch {
	case name == directive && patch[name] == "merge":
	case name == directive:
		return fmt.Errorf("%s at %q must be delete or replace, and cannot stand at the top of a patch", directive, path.Redacted())
	case !isList:
		return fmt.Errorf("%s at %q must be a list", name, path.Redacted())
	case name == retainKeys:
		for _, other := range slices.Sorted(maps.Keys(live)) {
			if _, patched := patch[other]; !patched && !slices.Contains(entries, any(other)) {
				c.want(path.Field(other), nil, record.Absent, nil)
			}
		}
	case strings.HasPrefix(name, deleteFrom):
		list := path.Field(strings.TrimPrefix(name, deleteFrom))
		for i, entry := range entries {
			c.want(list.Then(objectpath.Step{Kind: objectpath.EntryStep, Entry: entry}), below(below(source, name), i), record.Absent, nil)
		}
	default:
		if list := strings.TrimPrefix(name, elementOrder); patch[list] == nil {
			return fmt.Errorf("%s only orders a list, which is nothing that can be kept or undone; list the entries under %s too", name, list)
		}
	}
	return nil
}

// stringData claims data, which is where the server puts it.
func (c *compiler) stringData(patch any) error {
	entries, isMap := patch.(map[string]any)
	if !isMap && patch != nil {
		return fmt.Errorf("stringData must be a map")
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		path, value := objectpath.Fields("data", name), entries[name]
		switch text := value.(type) {
		case string:
			value = base64.StdEncoding.EncodeToString([]byte(text))
		case bool, int64, float64:
			return fmt.Errorf("stringData.%s must be a string; quote it", name)
		}
		live, _ := path.Get(c.base)
		if err := c.value(path, []any{"stringData", name}, value, live, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) value(path objectpath.Path, source []any, patch, live, order any) error {
	fields, isMap := patch.(map[string]any)
	list, isList := patch.([]any)
	switch {
	case patch == nil:
		c.want(path, source, record.Absent, nil)
		return nil
	case !isMap && !isList:
		c.want(path, source, record.Equal, patch)
		return nil
	}

	if step, isText := c.textAt(path, live); isText {
		document, found := step.Get(live)
		_, holdsMap := document.(map[string]any)
		_, holdsList := document.([]any)
		if found && !holdsMap && !holdsList {
			return mismatch{fmt.Errorf("%s holds text that is not a YAML or JSON map or list, so a patch cannot go into it; give the whole text as a string", path.Redacted())}
		}
		path, live = path.Then(step), document
	}
	if isList {
		return c.list(path, source, list, live, order)
	}

	_, liveIsMap := live.(map[string]any)
	switch instruction := fields[directive]; {
	case c.spec.Type != Merge && instruction == "delete" && live == nil:
		c.want(path, source, record.Absent, nil)
	case c.spec.Type != Merge && instruction == "delete":
		c.want(path, source, record.Equal, map[string]any{})
	case c.spec.Type != Merge && instruction == "replace", live != nil && !liveIsMap:
		c.want(path, source, record.Equal, literal(patch))
	case len(fields) == 0 && !path.Last().InText():
		c.want(path, source, record.Present, nil)
	default:
		return c.fields(path, source, fields, live)
	}
	return nil
}

// textAt reports whether a map or list in the patch is meant for a document that is kept as a string at path.
func (c *compiler) textAt(path objectpath.Path, live any) (objectpath.Step, bool) {
	ref := c.spec.ref()
	hasData := ref.IsSecret() || ref.APIVersion == "v1" && ref.Kind == "ConfigMap"
	inData := hasData && len(path) == 2 && path[0].Name == "data"
	step := objectpath.Step{Kind: objectpath.TextStep, Base64: inData && ref.IsSecret()}
	n := len(path)
	isAnnotation := n >= 3 && path[n-3].Name == "metadata" && path[n-2].Name == "annotations"
	if inData || isAnnotation {
		return step, true
	}
	if text, isString := live.(string); isString {
		document, _ := step.Get(live)
		switch document.(type) {
		case map[string]any, []any:
			return step, true
		}
		if text != "" {
			return step, false
		}
	} else if live != nil || !strings.Contains(ref.APIVersion, ".") || path[0].Name == "metadata" {
		return step, false
	}
	// A custom resource may have a field for a document, such as Helm values, that is not set yet.
	known, err := c.schema()
	return step, err == nil && known.Custom && known.At(path).Type == "string"
}

// literal is a value to be written whole: without directives, and without nulls, which mean "absent".
func literal(patch any) any {
	switch patch := patch.(type) {
	case map[string]any:
		fields := make(map[string]any, len(patch))
		for name, value := range patch {
			if value != nil && !isDirective(name) {
				fields[name] = literal(value)
			}
		}
		return fields
	case []any:
		list := make([]any, 0, len(patch))
		for _, entry := range patch {
			if instructionOf(entry) == nil {
				list = append(list, literal(entry))
			}
		}
		return list
	}
	return patch
}

func instructionOf(entry any) any {
	fields, _ := entry.(map[string]any)
	return fields[directive]
}
