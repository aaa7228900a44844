package schema

// PrivateState is what the last write knew and a Value cannot say. Its JSON form is kept between runs.
type PrivateState struct {
	// Written holds the Served fields that were sent.
	Written map[string]bool `json:"written,omitempty"`
	// Kept holds the Served and Legacy fields that were not configured, and stayed as the object had them. It is nil,
	// as opposed to empty, where that is not known: after an import or a move, and in what Farrier 0.2.0 stored.
	Kept map[string]bool `json:"kept,omitzero"`
	// Mutations holds the fields that the server or an admission webhook changed as they were written. To find them so
	// again is no drift.
	Mutations map[string]Mutation `json:"altered,omitempty"`
	// Inherited is set from an import or a move until the first write. Until the first apply, which need not write,
	// such a Value holds things that nobody configured.
	Inherited bool `json:"inherited,omitempty"`
}

// Configured reports whether the configuration of the last write is known to have set the Served field at a place.
func (m PrivateState) Configured(at string) bool {
	return m.Kept != nil && m.Written[at] && !m.Kept[at]
}

// withdraws reports whether a Served field goes back to the server's default once the configuration is silent.
func (m PrivateState) withdraws(f *Field, at string) bool {
	if f.LegacyDefault != nil {
		return m.Configured(at)
	}
	return !f.KeepIfRemoved && m.Written[at]
}

// keeps reports whether the value that state has for a Legacy field is one that nobody configured.
func (m PrivateState) keeps(f *Field, at string, had any) bool {
	switch {
	case f.LegacyDefault == nil || had == nil:
		return false
	case m.Kept == nil:
		return had == f.LegacyDefault
	}
	return m.Kept[at]
}

// Mutation is what became of a value that was sent.
type Mutation struct {
	Sent   any `json:"sent"`
	Stored any `json:"stored"`
}
