package shape

// Memory is what the last write knew and a Value cannot say. Its JSON form is kept between runs.
type Memory struct {
	// Written holds the Served fields that the configuration set.
	Written map[string]bool `json:"written,omitempty"`
	// Altered holds the fields that the server or an admission webhook changed as they were written. To find them so
	// again is no drift.
	Altered map[string]Alteration `json:"altered,omitempty"`
	// Inherited is set from an import or a move until the first write. Such a Value holds things that nobody
	// configured.
	Inherited bool `json:"inherited,omitempty"`
}

// Alteration is what became of a value that was sent.
type Alteration struct {
	Sent   any `json:"sent"`
	Stored any `json:"stored"`
}
