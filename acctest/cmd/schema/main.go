// Command schema prints the provider's schema for tfplugindocs, which finds a provider by its bare name.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-farrier/acctest/cmd/internal/usage"
	"terraform-provider-farrier/acctest/driver"
)

func main() {
	usage.Parse("Prints the provider's schema as JSON, for tfplugindocs.")
	schema, err := driver.Schema(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	schemas := tfjson.ProviderSchemas{FormatVersion: "1.0", Schemas: map[string]*tfjson.ProviderSchema{"farrier": schema}}
	if err := json.NewEncoder(os.Stdout).Encode(schemas); err != nil {
		log.Fatal(err)
	}
}
