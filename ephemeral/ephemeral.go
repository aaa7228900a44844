// Package ephemeral holds the ephemeral resources, one file for each credential.
package ephemeral

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"

	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

// While the connection is unknown, Open gives these, because OpenTofu refuses unknown results. Apply opens it again.
const (
	placeholderURL     = "https://not-known-until-apply.invalid"
	placeholder        = "not-known-until-apply"
	placeholderCommand = "exit 1 # not known until apply"
)

const leaseKey = "lease"

// configured is embedded by every type, and holds its name and the provider's run.
type configured struct {
	typeName string
	run      *run.Run
}

func (c *configured) Metadata(_ context.Context, _ ephemeral.MetadataRequest, response *ephemeral.MetadataResponse) {
	response.TypeName = c.typeName
}

func (c *configured) Configure(_ context.Context, request ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	c.run = lifecycle.RunOf(request.ProviderData)
}

// leased is embedded instead by a type whose credential is revoked on Close. Its Open calls keepLease.
type leased struct{ configured }

func keepLease(ctx context.Context, response *ephemeral.OpenResponse, id string) {
	encoded, _ := json.Marshal(id) // A string always encodes.
	response.Diagnostics.Append(response.Private.SetKey(ctx, leaseKey, encoded)...)
}

// Close only warns of a failure: the run's work is done, and the provider tries again before it exits.
func (l *leased) Close(ctx context.Context, request ephemeral.CloseRequest, response *ephemeral.CloseResponse) {
	encoded, diagnostics := request.Private.GetKey(ctx, leaseKey)
	response.Diagnostics.Append(diagnostics...)
	var id string
	if json.Unmarshal(encoded, &id) != nil {
		return // Open gave placeholders.
	}
	if err := l.run.Leases.Release(ctx, id); err != nil {
		response.Diagnostics.AddWarning("Credential not revoked",
			fmt.Sprintf("%v.\n\nFarrier tries once more before it exits. Failing that, the credential lasts until its ttl ends.", err))
	}
}
