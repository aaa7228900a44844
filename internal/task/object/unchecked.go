package object

import (
	"fmt"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
)

// uncheckedKey makes WarnUnchecked speak once for each cluster and cause.
type uncheckedKey struct {
	cluster kube.Key
	cause   apply.Cause
}

// WarnUnchecked says what the plan could not check, and why. It does nothing for nil.
func WarnUnchecked(in *scope.Scope, client *kube.Client, unchecked *apply.Unchecked) {
	if unchecked == nil || IsApplying(in) {
		return
	}
	if in.Run.Count(uncheckedKey{client.Key(), unchecked.Cause}) > 1 {
		return
	}
	name := unchecked.Ref.String()
	if name == "" {
		name = "an object"
	}
	detail := fmt.Sprintf("On cluster %q, the server has not validated %s in a dry run, because %s. %s",
		client.Name(), name, causes[unchecked.Cause].reason, describeChecks(unchecked))
	if unchecked.Unread {
		detail += " It could not be read either, so it may exist already."
	}
	detail += " Other objects on this cluster with the same cause get no warning of their own."
	if unchecked.Err != nil {
		detail += "\n\n" + failure.Sentence(unchecked.Err)
	}
	// The CLI prints only the first of the warnings that share a summary.
	in.Warn(fmt.Sprintf("Not fully checked on cluster %q: %s", client.Name(), causes[unchecked.Cause].summary), detail)
}

var causes = [...]struct{ summary, reason string }{
	apply.NotAllowed:       {"no right to a dry run", "the provider's user may not write it, and a dry run needs the same rights"},
	apply.NamespaceMissing: {"no namespace yet", "its namespace does not exist yet. Apply waits for that"},
	apply.CRDMissing:       {"no CRD yet", "no CRD serves its kind at that version yet. Apply waits for one"},
	apply.CRDChanges:       {"a CRD changes", "this run changes its CRD"},
	apply.UnknownValues:    {"unknown values", "some of its values are not known until apply"},
	apply.Inconclusive:     {"a dry run failed", "the dry run failed for a reason that may be gone by the time of the apply"},
}

func describeChecks(unchecked *apply.Unchecked) string {
	switch {
	case unchecked.Cause == apply.CRDMissing, unchecked.Cause == apply.CRDChanges:
		return "Its fields and values were not checked, so apply may still refuse them."
	case unchecked.NoSchema:
		return "The server's schema could not be had either, so its fields and values were not checked, and apply may still refuse them."
	case unchecked.Cause == apply.UnknownValues:
		return "Those were not checked, nor was the object as a whole, so apply may still refuse it."
	}
	return "Its field names and types were checked against the server's schema, and an update against the immutable fields that Farrier knows. " +
		"Its values, admission policies and other managers' fields were not checked, so apply may still refuse it."
}
