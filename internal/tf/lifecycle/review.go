package lifecycle

import (
	"fmt"

	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/server"
)

// Warn adds warnings to a call.
func Warn(call *server.Call, warnings ...run.Warning) {
	for _, warning := range warnings {
		call.Diagnostics.AddWarning(warning.Summary, warning.Detail)
	}
}

// WarnAbout adds a warning that a reviewer should see for each resource: see run.Run.About.
func WarnAbout(call *server.Call, subject string, warning run.Warning) {
	Warn(call, call.Run.About(subject, warning))
}

// Subject names an object and its cluster for WarnAbout. The name counts only if the arguments behind it are known.
func Subject(values *server.Values, name string, arguments ...string) string {
	if !values.Known(arguments...) {
		name = "a target that is not known yet"
	}
	if !values.Known(Cluster) {
		return name + ", on a cluster that is not known yet"
	}
	return fmt.Sprintf("%s, on cluster %q", name, values.String(Cluster))
}

// MayLookUnchanged reports whether the arguments of an update are the state's, or may turn out to be during apply.
// The CLI skips an update that equals the state, so such a plan must leave some attribute unknown.
func (s *Step) MayLookUnchanged() bool {
	planned := s.State.Clone()
	planned.Copy(s.Prior, ResolvedCluster)
	if planned.Has(DriftName) {
		planned.Copy(s.Prior, DriftName)
	}
	return planned.Same(s.Prior) || !s.Config.StoredKnown()
}
