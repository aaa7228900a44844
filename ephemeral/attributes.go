package ephemeral

import (
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

const defaultTTL = time.Hour

var (
	after = server.Optional("after", tftypes.DynamicPseudoType,
		"Any value. The resource is not opened until the value is known. Use it in place of `depends_on`, which does not hold back a plan.")
	tokenTTL = server.Optional("ttl", tftypes.String,
		"How long the token lasts, such as `30m`. Defaults to `1h`. A token cannot be renewed, so set it above your longest apply.")
	expiresAt = result("expires_at", "When the token expires, in RFC 3339. It is earlier than `ttl` asks, with a warning, if the server allows less.")
	insecure  = server.Computed("insecure", tftypes.Bool, "Whether the server's certificate cannot be verified. Only ever true if the provider block says `insecure`.")

	isTTL = tfschema.IsDuration("ttl", time.Second)
)

func ttlOf(config *server.Values) time.Duration {
	if ttl, err := time.ParseDuration(config.String("ttl")); err == nil {
		return ttl
	}
	return defaultTTL
}

func openTimeout(description string) *tfprotov6.SchemaNestedBlock {
	return tfschema.DescribedTimeouts(map[string]string{"open": description})
}

func result(name, description string) *tfprotov6.SchemaAttribute {
	return server.Computed(name, tftypes.String, description)
}

func secretResult(name, description string) *tfprotov6.SchemaAttribute {
	attribute := result(name, description)
	attribute.Sensitive = true
	return attribute
}
