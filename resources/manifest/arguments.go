package manifest

import (
	"errors"
	"fmt"
	"slices"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/wait"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// arguments are what a resource asks for.
type arguments struct {
	apply.Spec
	wait wait.Spec
}

// naming are the paths at which an unknown value leaves it open which object is meant.
var naming = []field.Path{{}, {"apiVersion"}, {"kind"}, {"metadata"}, {"metadata", "name"}, {"metadata", "generateName"}, {"metadata", "namespace"}}

// decode reads a configuration, a plan or a state.
func decode(values *server.Values) (desired arguments, err error) {
	manager := tfvalue.Block(values.Get("field_manager"))
	desired.Spec = apply.Spec{
		WriteOnlyVersion: values.String("manifest_wo_version"), Adopt: values.Bool("adopt"), CompanionNamespace: values.String("companion_namespace"),
		Manager: tfvalue.String(manager["name"]), Force: tfvalue.Bool(manager["force_conflicts"]),
		Partial: !values.Known("manifest", "manifest_wo", "manifest_wo_version", "adopt", "computed_fields", "field_manager"),
	}
	desired.ForceClaims = desired.Force

	manifest := tfvalue.ToGo(values.Get("manifest"))
	desired.Unnamed = desired.Partial && slices.ContainsFunc(naming, func(path field.Path) bool { return path.Get(manifest) == tfvalue.Unknown{} })
	if desired.Object, err = content(manifest); err != nil {
		return desired, fmt.Errorf("manifest: %w", err)
	}
	if desired.WriteOnly, err = content(tfvalue.ToGo(values.Get("manifest_wo"))); err != nil {
		return desired, fmt.Errorf("manifest_wo: %w", err)
	}
	for _, text := range tfvalue.Strings(values.Get("computed_fields")) {
		path, err := field.ParsePattern(text)
		if err != nil {
			return desired, fmt.Errorf("computed_fields: %w", err)
		}
		desired.Computed = append(desired.Computed, path)
	}
	desired.wait, err = tfschema.DecodeWait(values.Get("wait"))
	desired.wait.Sensitive = !values.IsNull("manifest_wo")
	return desired, err
}

// content reads an object or its text. What is unknown becomes null, which the engine leaves out.
func content(value any) (_ map[string]any, err error) {
	if text, isText := value.(string); isText {
		value, err = document.Decode(text)
		if errors.Is(err, document.ErrSeveral) {
			return nil, fmt.Errorf("%w; use farrier_bundle", err)
		} else if err != nil {
			return nil, err
		}
	}
	switch value := known(value).(type) {
	case nil:
		return nil, nil
	case map[string]any:
		return value, nil
	case []any:
		return nil, errors.New("one object is expected, not a list; use farrier_bundle")
	}
	return nil, errors.New("an object is expected, or YAML or JSON text of one; to read a file, use file(path)")
}

func known(value any) any {
	switch value := value.(type) {
	case tfvalue.Unknown:
		return nil
	case map[string]any:
		for key, child := range value {
			value[key] = known(child)
		}
	case []any:
		for i, item := range value {
			value[i] = known(item)
		}
	}
	return value
}
