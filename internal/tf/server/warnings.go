package server

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/client/kube"
)

// The keys under which a run counts a cluster's warnings.
type (
	warningText struct {
		cluster kube.Key
		text    string
	}
	warningOfKind   struct{ warningText }
	warningOfObject struct {
		warningText
		about string
	}
)

// collectWarnings gives the context for the call's work on clusters.
func (c *Call) collectWarnings(ctx context.Context) context.Context {
	c.warnings = &kube.Warnings{}
	return c.warnings.Collect(ctx)
}

// reportWarnings adds the warnings that the call's requests have had, and that the run has not given yet.
func (c *Call) reportWarnings() {
	if c.warnings == nil {
		return
	}
	for _, warning := range c.warnings.All() {
		switch {
		case !c.isNew(warning):
		case warning.About == "":
			c.Diagnostics.AddWarning("Credential not saved", fmt.Sprintf("Cluster %q: %s", warning.ClusterName, warning.Text))
		default:
			// The CLIs print only the first of the warnings that have one summary, so the summary is the server's own text.
			c.Diagnostics.AddWarning(warning.Text, fmt.Sprintf("Cluster %q gave this warning for %s.", warning.ClusterName, warning.About))
		}
	}
}

// isNew counts a warning. One that concerns a whole kind is given once for each cluster, and any other once for each object.
func (c *Call) isNew(warning kube.Warning) bool {
	text := warningText{warning.Cluster, warning.Text}
	isFirst := c.Run.Count(text) == 1
	if !warning.PerObject {
		c.Run.Count(warningOfKind{text})
		return isFirst
	}
	isOfKind := c.Run.Counted(warningOfKind{text})
	isFirstForObject := c.Run.Count(warningOfObject{text, warning.About}) == 1
	return isFirst || isFirstForObject && !isOfKind
}
