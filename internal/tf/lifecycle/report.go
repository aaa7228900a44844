package lifecycle

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/run"
)

// Report adds err as an error, with the remedy that its kind has in common.
func Report(diagnostics *diag.Diagnostics, summary string, err error) {
	detail := sentence(err)
	switch classified := failure.Of(err); {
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

// Visit runs the work of a data source or an ephemeral resource on a cluster, and reports whether it succeeded.
//
// While the connection is unknown, placeholders is called instead and must give inert results, because OpenTofu
// refuses unknown ones; apply opens the resource again. A data source passes nil, and so gets an error.
func Visit(ctx context.Context, current *run.Run, name string, diagnostics *diag.Diagnostics, work Work, placeholders func()) bool {
	on, err := current.Clusters.Resolve(ctx, name, "")
	if err == nil {
		err = work(ctx, on)
	}
	if failure.Is(err, failure.Unknown) && placeholders != nil {
		placeholders()
		return true
	}
	if err != nil {
		Report(diagnostics, "Cannot read from the cluster", err)
	}
	return err == nil
}

// sentence dresses a Go error as Terraform's messages are.
func sentence(err error) string {
	text := err.Error()
	if rest, ok := strings.CutPrefix(text, `cluster "`); ok {
		text = `Cluster "` + rest
	}
	if last, _ := utf8.DecodeLastRuneInString(text); !strings.Contains(text, "\n") && last != '.' && !unicode.IsSpace(last) {
		text += "."
	}
	return text
}
