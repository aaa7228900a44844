package patch

import (
	"fmt"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/engine/patch"
	tfpatch "terraform-provider-farrier/internal/tf/patch"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

var (
	targetArguments = []string{"api_version", "kind", "namespace", "name", "label_selector", "subresource", "companion_namespace"}
	otherArguments  = []string{"patch", "patch_wo_version", "type", "merge_lists", "field_manager", "force_conflicts", "enforce"}
)

// codec implements tfpatch.Codec.
type codec struct{}

func (codec) Decode(values *server.Values) (spec tfpatch.Spec, err error) {
	spec.Spec = patch.Spec{
		Target: patch.Target{
			APIVersion: values.String("api_version"), Kind: values.String("kind"), Namespace: values.String("namespace"), Name: values.String("name"),
			Selector: values.String("label_selector"), Subresource: values.String("subresource"), CompanionNamespace: values.String("companion_namespace"),
			InSecret: values.String("record_in") == "secret",
		},
		Type: patch.Type(values.String("type")), WriteOnlyVersion: values.String("patch_wo_version"),
		Manager: values.String("field_manager"), Force: values.Bool("force_conflicts"), WhenMissing: patch.Missing(values.String("when_missing")),
		Keep: values.String("on_destroy") == "keep", Enforce: values.Bool("enforce"),
	}
	if !values.IsNull("merge_lists") {
		spec.MergeLists = map[string][]string{}
		for list, fields := range tfvalue.Fields(values.Get("merge_lists")) {
			if !fields.IsNull() {
				spec.MergeLists[list] = tfvalue.Strings(fields)
			}
		}
	}
	if spec.Patch, err = content(values, "patch"); err != nil {
		return spec, err
	}
	if spec.WriteOnly, err = content(values, "patch_wo"); err != nil {
		return spec, err
	}
	spec.Wait, err = tfschema.DecodeWait(values.Get("wait"))

	switch {
	case !values.Known(targetArguments...) || !values.Known("record_in", "when_missing"):
		spec.Unknown = tfpatch.Target
	case !values.Known(otherArguments...):
		spec.Unknown = tfpatch.Arguments
	case !values.Known("patch_wo"):
		spec.Unknown = tfpatch.WriteOnly
	}
	return spec, err
}

// content gives nil for a patch that is null or not wholly known.
func content(values *server.Values, name string) (any, error) {
	if values.IsNull(name) || !values.Known(name) {
		return nil, nil
	}
	value := tfvalue.ToGo(values.Get(name))
	text, isText := value.(string)
	if !isText {
		return value, nil
	}
	// A key such as on must name the same key in a document that the target holds.
	value, err := document.VerbatimKeys.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

func (codec) Show(state *server.Values, current any) {
	// Text is edited as a document in a target is, so that the plan marks only the lines that differ.
	if text := state.String("patch"); text != "" {
		edited, err := document.VerbatimKeys.RewriteForDisplay(text, current)
		if err != nil {
			return
		}
		current = edited
	}
	state.Set("patch", tfvalue.Overlay(state.Get("patch"), current))
}
