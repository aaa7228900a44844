package lifecycle

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/server"
)

// Report adds err as an error, with the remedy that its kind has in common. It does nothing for nil.
func Report(diagnostics *diag.Diagnostics, summary string, err error) {
	if err == nil {
		return
	}
	detail := failure.Sentence(err)
	classified := failure.Of(err)
	switch {
	case classified.Kind == failure.Unknown:
		detail += "\n\nAdd depends_on for the resources that the provider block refers to, so that this waits until apply."
	case classified.Kind == failure.Unreachable && classified.Starting:
		detail += "\n\nThe cluster is not up yet. Make this depend on its nodes, or allow more time in timeouts. " +
			"If it is down, when_unreachable in the provider block lets the run go on without it."
	case classified.Kind == failure.Unreachable && classified.Outage:
		detail += "\n\nThe state is unchanged. Try again when the cluster answers. With when_unreachable = \"skip\" in the provider block " +
			"a plan does without it, and with \"forget\" a destroy does too. A create or an update always needs it."
	}
	diagnostics.AddError(summary, detail)
}

// Visit runs the work of a data source or an ephemeral resource on its cluster.
//
// While the connection is unknown, placeholders is called instead and must give inert results, because OpenTofu
// refuses unknown ones; apply opens the resource again. A data source passes nil, and so gets an error.
func Visit(ctx context.Context, call *server.Call, work scope.Work, placeholders func()) {
	on, err := call.Run.Clusters.Resolve(ctx, call.Config.String(Cluster), "")
	if err == nil {
		err = work(ctx, on)
	}
	if failure.Is(err, failure.Unknown) && placeholders != nil {
		placeholders()
		return
	}
	Report(&call.Diagnostics, "Cannot read from the cluster", err)
}
