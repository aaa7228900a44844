// Package tfwait is the wait block that every type on the raw server shares.
package tfwait

import (
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/engine/wait"
)

// Block gives the schema of the block.
func Block() *tfprotov6.SchemaNestedBlock {
	condition := &tfprotov6.SchemaNestedBlock{
		TypeName: "condition",
		Nesting:  tfprotov6.SchemaNestedBlockNestingModeList,
		Block: &tfprotov6.SchemaBlock{
			Description: "Wait for an entry of `status.conditions`.",
			Attributes: []*tfprotov6.SchemaAttribute{
				{Name: "status", Type: tftypes.String, Optional: true, Description: "The status it must have. Defaults to `True`."},
				{Name: "type", Type: tftypes.String, Required: true, Description: "The condition's type, such as `Ready`."},
			},
		},
	}
	return &tfprotov6.SchemaNestedBlock{
		TypeName: "wait",
		Nesting:  tfprotov6.SchemaNestedBlockNestingModeSingle,
		Block: &tfprotov6.SchemaBlock{
			Description: "Wait until everything in this block holds.",
			Attributes: []*tfprotov6.SchemaAttribute{
				{
					Name: "fields", Type: tftypes.Map{ElementType: tftypes.String}, Optional: true,
					Description: "Field paths, such as `status.podIPs[0].ip`, each with a regular expression to match, or `*` for any value.",
				},
				{Name: "ready", Type: tftypes.Bool, Optional: true, Description: "Wait until the object is ready by the rules of kstatus."},
				{Name: "rollout", Type: tftypes.Bool, Optional: true, Description: "Wait for a Deployment, DaemonSet or StatefulSet to roll out."},
			},
			BlockTypes: []*tfprotov6.SchemaNestedBlock{condition},
		},
	}
}

// Decode reads and validates the block's value, which may be null. It leaves out what is still unknown, so it serves
// validation as well as apply.
func Decode(block tftypes.Value) (wait.Spec, error) {
	var errs []error
	read := func(value tftypes.Value, into any) bool {
		if !value.IsKnown() || value.IsNull() {
			return false
		}
		errs = append(errs, value.As(into))
		return true
	}

	var (
		spec               wait.Spec
		attributes, fields map[string]tftypes.Value
		conditions         []tftypes.Value
	)
	if !read(block, &attributes) {
		return spec, nil
	}
	read(attributes["ready"], &spec.Ready)
	read(attributes["rollout"], &spec.Rollout)
	if read(attributes["fields"], &fields) {
		spec.Fields = map[string]string{}
	}
	for path, value := range fields {
		var pattern string
		if read(value, &pattern) {
			spec.Fields[path] = pattern
		}
	}
	read(attributes["condition"], &conditions)
	for _, value := range conditions {
		var parts map[string]tftypes.Value
		var condition wait.Condition
		if read(value, &parts) && read(parts["type"], &condition.Type) {
			read(parts["status"], &condition.Status)
			spec.Conditions = append(spec.Conditions, condition)
		}
	}

	if err := errors.Join(append(errs, spec.Validate(""))...); err != nil {
		return wait.Spec{}, fmt.Errorf("wait: %w", err)
	}
	return spec, nil
}
