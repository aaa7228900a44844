package ephemeral

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func TestANullAudienceIsRefusedAtValidation(t *testing.T) {
	var described ephemeral.SchemaResponse
	NewClusterCredentials().Schema(t.Context(), ephemeral.SchemaRequest{}, &described)
	audiences := described.Schema.Blocks["service_account"].(schema.SingleNestedBlock).Attributes["audiences"].(schema.ListAttribute)

	for audience, refused := range map[types.String]bool{types.StringNull(): true, types.StringUnknown(): false, types.StringValue("vault"): false} {
		request := validator.ListRequest{ConfigValue: types.ListValueMust(types.StringType, []attr.Value{audience})}
		var response validator.ListResponse
		for _, rule := range audiences.Validators {
			rule.ValidateList(t.Context(), request, &response)
		}
		if response.Diagnostics.HasError() != refused {
			t.Errorf("audiences = [%s]: got %v, want refused = %t", audience, response.Diagnostics, refused)
		}
	}
}
