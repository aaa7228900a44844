package schema

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/engine/wait"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Wait declares the wait block.
func Wait() *tfprotov6.SchemaNestedBlock {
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

// DecodeWait reads and validates the block's value, which may be null. It leaves out what is still unknown, so it serves
// validation as well as apply.
func DecodeWait(block tftypes.Value) (wait.Spec, error) {
	if !tfvalue.IsSet(block) {
		return wait.Spec{}, nil
	}
	arguments := tfvalue.Fields(block)
	spec := wait.Spec{Ready: tfvalue.Bool(arguments["ready"]), Rollout: tfvalue.Bool(arguments["rollout"])}
	if tfvalue.IsSet(arguments["fields"]) {
		spec.Fields = tfvalue.StringMap(arguments["fields"])
	}
	for _, entry := range tfvalue.Elements(arguments["condition"]) {
		condition := tfvalue.Fields(entry)
		if tfvalue.IsSet(condition["type"]) {
			spec.Conditions = append(spec.Conditions, wait.Condition{Type: tfvalue.String(condition["type"]), Status: tfvalue.String(condition["status"])})
		}
	}
	if err := spec.Validate(""); err != nil {
		return wait.Spec{}, fmt.Errorf("wait: %w", err)
	}
	return spec, nil
}
