package schema

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

func Wait() *tfprotov6.SchemaNestedBlock {
	condition := server.SingleBlock("condition", "Wait for an entry of `status.conditions`.",
		server.Optional("status", tftypes.String, "The status it must have. Defaults to `True`."),
		server.Required("type", tftypes.String, "The condition's type, such as `Ready`."))
	condition.Nesting = tfprotov6.SchemaNestedBlockNestingModeList
	block := server.SingleBlock("wait", "Wait until everything in this block holds.",
		server.Optional("fields", tftypes.Map{ElementType: tftypes.String},
			"Field paths, such as `status.podIPs[0].ip`, each with a regular expression to match, or `*` for any value."),
		server.Optional("ready", tftypes.Bool, "Wait until the object is ready by the rules of kstatus, and until a Job is complete. A failed Job or Pod is an error."),
		server.Optional("rollout", tftypes.Bool, "Wait for a Deployment, DaemonSet or StatefulSet to roll out."))
	block.Block.BlockTypes = []*tfprotov6.SchemaNestedBlock{condition}
	return block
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
