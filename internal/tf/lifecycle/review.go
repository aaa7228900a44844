package lifecycle

import (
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
