// Package ephemeral holds the ephemeral resources, one file for each credential.
package ephemeral

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

func All() map[string]server.Ephemeral {
	return map[string]server.Ephemeral{
		"farrier_certificate_signing_request_v1":      signingRequest{},
		"farrier_cluster_credentials":                 clusterCredentials{},
		"farrier_cluster_registration":                clusterRegistration{},
		"farrier_harvester_cloud_provider_kubeconfig": harvesterKubeconfig{},
		"farrier_kubeadm_join":                        kubeadmJoin{},
		"farrier_rancher_token":                       rancherToken{},
		"farrier_resource":                            resource{},
		"farrier_token_request_v1":                    tokenRequest{},
	}
}

// While the connection is unknown, Open gives these, because OpenTofu refuses unknown results. Apply opens it again.
const (
	placeholderURL     = "https://not-known-until-apply.invalid"
	placeholder        = "not-known-until-apply"
	placeholderCommand = "exit 1 # not known until apply"
)

// Open cannot tell a plan from an apply, so a server that is down is retried only briefly, whatever the timeout.
const openRetryBudget = 10 * time.Second

// openContext applies the timeouts block and the retry budget to an Open that may wait.
func openContext(ctx context.Context, call *server.Call, limit, budget time.Duration) (context.Context, context.CancelFunc) {
	timeout := tfschema.Timeout(call.Config, "open")
	timeout.Default = limit
	ctx, cancel := timeout.Start(ctx)
	return retry.WithBudget(ctx, budget), cancel
}

// acceptCredentials keeps the lease and reports warnings and errors. While the connection is unknown, it fills in
// placeholders. It returns whether Open has a result to set.
func acceptCredentials(call *server.Call, credentials *access.Credentials, err error) bool {
	if failure.Is(err, failure.Unknown) {
		*credentials = access.Credentials{Access: kubeconfig.Access{Name: placeholder, Server: placeholderURL, Token: placeholder}, ExpiresAt: time.Now()}
	} else if err != nil {
		reportUnopened(call, "Cannot make the credentials", err)
		return false
	}
	call.Private = []byte(credentials.Lease)
	call.State.SetBool("insecure", credentials.Insecure)
	call.State.SetString("expires_at", timestamp(credentials.ExpiresAt))
	for _, warning := range credentials.Warnings {
		call.Diagnostics.AddWarning(warning.Summary, warning.Detail)
	}
	return true
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func reportUnopened(call *server.Call, summary string, err error) {
	advice := ""
	if failure.Is(err, failure.Gone) {
		advice = ".\n\nIf this apply creates it, give cluster or after a value that is unknown until then, such as rancher2_cluster_v2.x.id. " +
			"Terraform opens an ephemeral resource during the plan, whatever its depends_on."
	}
	// The kind is dropped because Report's remedy for an outage, when_unreachable, does nothing here.
	lifecycle.Report(&call.Diagnostics, summary, failure.New(failure.Refused, "%w%s", err, advice))
}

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
	return server.Sensitive(result(name, description))
}
