// Package patch is the resource farrier_patch.
package patch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/lifecycle"
	tfpatch "terraform-provider-farrier/internal/tf/patch"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

func New() server.Resource { return resource{tfpatch.New(codec{}, lifecycle.Options{})} }

type resource struct{ tfpatch.Resource }

func (resource) Schema() *tfprotov6.Schema {
	text, dynamic := tftypes.String, tftypes.DynamicPseudoType
	return server.Schema("Changes part of an object that somebody else owns, as `kubectl patch` would. "+
		"Drift shows in the plan, apply repairs it, and destroy gives back what was there.",
		append(tfpatch.Attributes(), server.RevisionAttribute(),
			server.Required("api_version", text, "The target's API version, such as `apps/v1`."),
			server.Required("kind", text, "The target's kind."),
			server.Optional("namespace", text, "The target's namespace. Defaults to `default` with `name`, and to all with `label_selector`."),
			server.Optional("name", text, "The target's name. Set this or `label_selector`."),
			server.Optional("label_selector", text, "Patches every object that matches. An object that starts to match shows as drift, and one that stops gets its values back."),
			server.Optional("subresource", text, "The subresource to patch: `status` or `scale`."),

			server.Optional("patch", dynamic, "The patch: an object, or YAML or JSON text. A null keeps a field absent."),
			server.WriteOnly("patch_wo", dynamic, "A patch that is never stored or shown, applied after `patch`."),
			server.Optional("patch_wo_version", text, "Set this if `patch_wo` has a new value on every run. It is then written only when this changes, or on drift."),
			server.Optional("type", text, "`strategic` (the default), `merge` or `json`, as in `kubectl patch --type`."),
			server.Optional("merge_lists", tftypes.Map{ElementType: tftypes.List{ElementType: text}},
				"Lists whose entries are owned one by one. A key is a list's field name, or a longer dotted ending of its path. "+
					"Its value names the fields that identify an entry; `[]` means the whole entry."),

			server.Optional("enforce", tftypes.Bool, "Also keeps the patch between applies, through a MutatingAdmissionPolicy and its binding: a new target is born patched, "+
				"and others' edits leave the patched values as they are. It needs Kubernetes 1.36, or 1.34 with the feature turned on. "+
				"A write that the patch does not fit goes through unchanged and shows as drift, as do `kubectl scale` and an existing object that starts to match. "+
				"The plan refuses `patch_wo`, a Secret's data, a document inside a string, `subresource`, `record_in = \"secret\"`, list positions in a JSON patch, "+
				"an immutable field, one that a CRD's rule ties to others, and more than 100 fields or 16 KiB."),
			server.Optional("on_destroy", text, "What destroy does with the patched values: `revert` (the default) or `keep`."),
			server.Optional("when_missing", text, "What apply does if the target does not exist: `wait` for it, or `skip` it until it appears. "+
				"By default, apply waits for a `name` and lets a `label_selector` match nothing."),
			server.Optional("field_manager", text, "The field manager of the writes, which goes on owning only the record. Defaults to `farrier`."),
			server.Optional("force_conflicts", tftypes.Bool, "Take over a field that another Farrier resource sets to a different value."),
			server.Optional("record_in", text, "Where the original values are kept: `annotation` (the default) or, to leave no annotation on the target, `secret`. "+
				"Those of a Secret's data and of `patch_wo` are always kept in a Secret."),
			server.Optional("companion_namespace", text, "The namespace of the Secret that keeps the original values of a cluster-scoped target. Defaults to `kube-system`."),
		),
		tfschema.Wait(), tfschema.Timeouts("create", "update", "delete"))
}

func (resource) Validate(_ context.Context, call *server.Call) {
	call.OneOf("type", "strategic", "merge", "json")
	call.OneOf("on_destroy", "revert", "keep")
	call.OneOf("when_missing", "wait", "skip")
	call.OneOf("record_in", "annotation", "secret")
	tfschema.ValidateTimeouts(call)
	if !call.Diagnostics.HasError() {
		lifecycle.Report(&call.Diagnostics, "Invalid patch", validate(call.Config))
	}
}

func validate(config *server.Values) error {
	spec, err := codec{}.Decode(config)
	switch {
	case err != nil:
		return err
	case config.IsNull("patch") && config.IsNull("patch_wo"):
		return errors.New("set patch, patch_wo or both")
	case config.IsNull("patch_wo") && spec.WriteOnlyVersion != "":
		return errors.New("patch_wo_version is set without patch_wo")
	}
	if config.Known(targetArguments...) {
		if err := spec.Target.Validate(); err != nil {
			return err
		}
	}
	if err := spec.Wait.Validate(spec.Kind); err != nil {
		return fmt.Errorf("wait: %w", err)
	}
	if !config.Known("type", "merge_lists") {
		return nil
	}
	return spec.ValidateContent()
}

func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	target, known := tfpatch.Move(source, call)
	call.State.SetString("api_version", target.APIVersion)
	call.State.SetString("kind", target.Kind)
	call.State.SetString("name", target.Name)
	call.State.SetStringOrNull("namespace", target.Namespace)
	return known
}
