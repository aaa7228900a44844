package driver

import (
	"context"
	"encoding/json"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-farrier/acctest/tools"
)

// Schema returns Farrier's schema as Terraform sees it.
func Schema(ctx context.Context) (*tfjson.ProviderSchema, error) {
	w, err := New(tools.Terraform)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.WriteFile("main.tf", `provider "farrier" {}`); err != nil {
		return nil, err
	}
	result, err := w.Run(ctx, "providers", "schema", "-json")
	if err != nil {
		return nil, err
	}
	var schemas tfjson.ProviderSchemas
	err = json.Unmarshal([]byte(result.Stdout), &schemas)
	return schemas.Schemas[Source], err
}
