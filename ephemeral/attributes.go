package ephemeral

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

const defaultTTL = time.Hour

const (
	tokenTTL = "How long the token lasts, such as `30m`. Defaults to `1h`. A token cannot be renewed, so set it above your longest apply."

	expiryResult   = "When the token expires, in RFC 3339. It is earlier than `ttl` asks, with a warning, if the server allows less."
	insecureResult = "Whether the server's certificate cannot be verified. Only ever true if the provider block says `insecure`."
)

func afterAttribute() schema.Attribute {
	return schema.DynamicAttribute{
		Optional:            true,
		MarkdownDescription: "Any value. The resource is not opened until the value is known. Use it in place of `depends_on`, which does not hold back a plan.",
	}
}

func ttlAttribute(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Validators: tfschema.IsDuration("ttl", time.Second).Validators(), MarkdownDescription: description}
}

func rawAfterAttribute() *tfprotov6.SchemaAttribute {
	return server.Optional("after", tftypes.DynamicPseudoType, afterAttribute().GetMarkdownDescription())
}

// ttlOf reads a ttlAttribute.
func ttlOf(value types.String) time.Duration {
	if ttl, err := time.ParseDuration(value.ValueString()); err == nil {
		return ttl
	}
	return defaultTTL
}

func result(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func secretResult(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: description}
}

func timestamp(t time.Time) types.String { return types.StringValue(t.UTC().Format(time.RFC3339)) }
