package schema

// PrivateState is what the last write knew and a Value cannot say. Its JSON is kept in Terraform's private state.
// The maps' keys are paths such as "spec.port[80/TCP].node_port".
type PrivateState struct {
	// Written holds the OptionalComputed fields that were sent.
	Written map[string]bool `json:"written,omitempty"`
	// Kept holds the fields that were not configured, but sent to keep them as the object had them. It is nil, as
	// opposed to empty, where that is not known: after an import or a move, and in what Farrier 0.2.0 stored.
	Kept map[string]bool `json:"kept,omitzero"`
	// Mutations holds what the server or an admission webhook changed as it was written. To find it so again is no drift.
	Mutations map[string]Mutation `json:"altered,omitempty"`
	// Imported is set from an import or a move until the first write. Until the first apply, which need not write,
	// the state holds things that nobody configured.
	Imported bool `json:"inherited,omitempty"`
}

// Mutation is what became of a value that was sent.
type Mutation struct {
	Sent   any `json:"sent"`
	Stored any `json:"stored"`
}

// Configured reports whether the configuration of the last write is known to have set an OptionalComputed field.
func (p PrivateState) Configured(path string) bool {
	return p.Kept != nil && p.Written[path] && !p.Kept[path]
}

// resets reports whether an OptionalComputed field that is not configured goes back to the server's default.
func (p PrivateState) resets(f *Field, path string) bool {
	if f.LegacyDefault != nil {
		return p.Configured(path)
	}
	return !f.KeepIfRemoved && p.Written[path]
}

// keepsLegacy reports whether prior is a value that nobody configured, in a field with a legacy default.
func (p PrivateState) keepsLegacy(f *Field, path string, prior any) bool {
	switch {
	case f.LegacyDefault == nil || prior == nil:
		return false
	case p.Kept == nil:
		return prior == f.LegacyDefault
	}
	return p.Kept[path]
}
