package ephemeral

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/ephemeral/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

// Open cannot tell a plan from an apply, so a server that is down is retried only briefly, whatever the timeout.
const openRetryBudget = 10 * time.Second

// openContext applies the timeouts block and the retry budget to an Open that may wait.
func openContext(ctx context.Context, block timeouts.Value, fallback time.Duration, response *ephemeral.OpenResponse) (context.Context, context.CancelFunc) {
	given, diagnostics := block.Open(ctx, 0)
	response.Diagnostics.Append(diagnostics...)
	ctx, cancel := scope.Timeout{Step: "open", Given: given, Default: fallback}.Start(ctx)
	return retry.WithBudget(ctx, openRetryBudget), cancel
}

// acceptCredentials keeps the lease and reports warnings and errors. While the connection is unknown, it fills in
// placeholders. It returns whether Open has a result to set.
func acceptCredentials(ctx context.Context, response *ephemeral.OpenResponse, credentials *access.Credentials, err error) bool {
	if failure.Is(err, failure.Unknown) {
		*credentials = access.Credentials{Access: kubeconfig.Access{Name: placeholder, Server: placeholderURL, Token: placeholder}, ExpiresAt: time.Now()}
		return true
	}
	if err != nil {
		reportUnopened(response, "Cannot make the credentials", err)
		return false
	}
	if credentials.Lease != "" {
		keepLease(ctx, response, credentials.Lease)
	}
	for _, warning := range credentials.Warnings {
		response.Diagnostics.AddWarning(warning.Summary, warning.Detail)
	}
	return true
}

func reportUnopened(response *ephemeral.OpenResponse, summary string, err error) {
	advice := ""
	if failure.Is(err, failure.Gone) {
		advice = ".\n\nIf this apply creates it, give cluster or after a value that is unknown until then, such as rancher2_cluster_v2.x.id. " +
			"Terraform opens an ephemeral resource during the plan, whatever its depends_on."
	}
	// The kind is dropped because Report's remedy for an outage, when_unreachable, does nothing here.
	lifecycle.Report(&response.Diagnostics, summary, failure.New(failure.Refused, "%w%s", err, advice))
}
