package ephemeral

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// ephemeralTree derives the tree of a credential request from that of the resource of the same name. As in hashicorp's
// provider, it has no id, its blocks read as objects, and its metadata has little more than a name.
func ephemeralTree(resource *schema.Field, moreMetadata ...*schema.Field) *schema.Field {
	name := &schema.Field{Name: "name", JSON: "name", Mode: schema.Required, Description: "Its name."}
	return resource.With("metadata", schema.Only(), schema.Adding(name), schema.Adding(moreMetadata...)).
		With("", schema.Without("id"), schema.ObjectBlock)
}

func requestSchema(description string, tree *schema.Field) *tfprotov6.Schema {
	block := tfschema.FullyDescribedBlock(tree)
	block.Description = description
	block.Attributes = append(block.Attributes, lifecycle.ClusterAttribute(), after)
	return &tfprotov6.Schema{Block: block}
}

// requireBlocks is needed because a schema cannot require a block that reads as an object.
func requireBlocks(call *server.Call, tree *schema.Field) {
	for _, f := range tree.Fields {
		if f.Mode == schema.Required && call.Config.IsNull(f.Name) {
			call.Diagnostics.AddError("Invalid configuration", "A "+f.Name+" block is required.")
		}
	}
}
