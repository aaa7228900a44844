// Package ephemeral holds the ephemeral resources, one file for each credential.
package ephemeral

import (
	"context"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

// All returns the ephemeral resources by type name.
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
