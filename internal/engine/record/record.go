package record

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// Entry is one holder's part of the record. It is complete in itself: where holders share a path, each has a copy
// of its one original, so that any of them can be the last to leave.
type Entry struct {
	ID          string `json:"id"`
	SpecDigest  string `json:"intent,omitempty"`
	Manager     string `json:"manager,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	NoUndo      bool   `json:"noUndo,omitempty"`
	Applies     bool   `json:"applies,omitempty"`
	// RestInCompanion, in the annotation, says that the companion holds the rest. After reading both it means that it did not.
	RestInCompanion bool `json:"split,omitempty"`
	// RestInAnnotation is the same the other way round: it is in the companion, and speaks of the annotation.
	RestInAnnotation bool `json:"annotated,omitempty"`

	// Announced tells readers who cannot see the companion where the object holds write-only values.
	Announced redact.Paths `json:"conceals,omitempty"`
	// Origin is set until the holder writes again, if someone else has put the holding on the object.
	Origin Origin `json:"origin,omitempty"`

	// These four are only ever in the companion. Revision is new with each write of write-only values, and says
	// nothing of them.
	Revision        string `json:"revision,omitempty"`
	Salt            string `json:"salt,omitempty"`
	WriteOnlyDigest string `json:"writeOnly,omitempty"`
	Version         string `json:"version,omitempty"`

	ResolvedIndexes map[string]objectpath.Path `json:"pins,omitempty"`
	Claims          []RecordedClaim            `json:"claims,omitempty"`
	Containers      []container                `json:"containers,omitempty"`

	// allInCompanion says that all of it is in the companion.
	allInCompanion bool
	// inNote says that what would be in the annotation is in the note.
	inNote bool
}

// RecordedClaim is a claim as the record has it.
type RecordedClaim struct {
	Path      objectpath.Path `json:"path"`
	Op        Op              `json:"op,omitempty"`
	WriteOnly bool            `json:"writeOnly,omitempty"`
	// Sensitive claims are the write-only ones and those on a Secret's data. Their digests are salted.
	Sensitive bool `json:"hidden,omitempty"`

	// DisplacesSecret says that the original may be a secret, so that the claim too is kept in the companion.
	DisplacesSecret bool `json:"displacesSecret,omitempty"`
	// CoOwned says that the value was there already, so that it is no news when another manager owns it.
	CoOwned bool `json:"coOwned,omitempty"`
	// Digest is a digest of the value as the server spelt it, or empty for no value.
	Digest string `json:"written,omitempty"`
	// PreviousDigests is what Written was, for as long as the write that changes it may not have happened.
	PreviousDigests []string `json:"previous,omitempty"`

	// Original holds the displaced value, or nothing if there was none.
	Original []any   `json:"original,omitempty"`
	Managers []owner `json:"owners,omitempty"`
}

// container is what undo must know of a map, list, entry or text that claims lead through.
type container struct {
	Path objectpath.Path `json:"path"`
	// Made says that it was not there before. It goes when no more is left in it than Filler, which are digests of
	// its identity and of the defaults that the server added.
	Made     bool     `json:"made,omitempty"`
	Defaults []string `json:"filler,omitempty"`
	// Order is a list's original order, kept once a claim removed or moved an entry.
	Order *order `json:"order,omitempty"`
	// Text is a document's original bytes.
	Text *string `json:"text,omitempty"`
	// Secret says that Text or Order may give a write-only value away, so that it is kept in the companion.
	Secret bool `json:"secret,omitempty"`
}

func (c container) isSecret() bool { return c.Secret }

// repeats reports whether the container's text or order is that of something secret.
func (c container) repeats(secret redact.Paths) bool {
	return (c.Text != nil || c.Order != nil) && slices.ContainsFunc(secret, func(path objectpath.Path) bool { return path.Contains(c.Path) })
}

// String names the claim's path without giving away a secret.
func (c RecordedClaim) String() string { return c.Path.Format(c.Sensitive) }

func (c RecordedClaim) inCompanion() bool { return c.Sensitive || c.DisplacesSecret }

// digestAt is how the holding recognises the value that object has at the claim's path.
func (h *Entry) digestAt(c RecordedClaim, object map[string]any) string {
	value, found := c.Path.Get(object)
	switch {
	case !found:
		return ""
	case c.Op == Present:
		return string(Present)
	case c.Sensitive:
		return digest(h.Salt, value)
	}
	return Fingerprint(value)
}

func (h *Entry) holds(c RecordedClaim, object map[string]any) bool {
	// The server drops an empty map, which does not make it ours to keep absent.
	return c.Op == Present && c.Digest == "" || h.digestAt(c, object) == c.Digest
}

// IsAdoption reports whether the holder manages the whole object, without having created it.
func (h *Entry) IsAdoption() bool { return h.Applies && !h.NoUndo }

// Wrote reports whether the holder's last write-only input was the given one.
func (h *Entry) Wrote(writeOnly any) bool { return digest(h.Salt, writeOnly) == h.WriteOnlyDigest }

func (h *Entry) claim(path objectpath.Path) *RecordedClaim {
	if h != nil {
		if i := slices.IndexFunc(h.Claims, func(c RecordedClaim) bool { return c.Path.Equal(path) }); i >= 0 {
			return &h.Claims[i]
		}
	}
	return nil
}

func (h *Entry) container(path objectpath.Path) *container {
	if h != nil {
		if i := slices.IndexFunc(h.Containers, func(c container) bool { return c.Path.Equal(path) }); i >= 0 {
			return &h.Containers[i]
		}
	}
	return nil
}

// isOriginal takes what a Get of the claim's path gave.
func (c RecordedClaim) isOriginal(value any, found bool) bool {
	if len(c.Original) == 0 {
		return !found
	}
	return found && (c.Op == Present || reflect.DeepEqual(value, c.Original[0]))
}

// record is the holdings on one object, or those of them that one place stores. It is never changed in place.
type record []*Entry

func (r record) find(id string) *Entry {
	if i := slices.IndexFunc(r, func(h *Entry) bool { return h.ID == id }); i >= 0 {
		return r[i]
	}
	return nil
}

func (r record) without(id string) record {
	return slices.DeleteFunc(slices.Clone(r), func(h *Entry) bool { return h.ID == id })
}

func (r record) with(entry *Entry) record {
	next := append(r.without(entry.ID), entry)
	slices.SortFunc(next, func(a, b *Entry) int { return strings.Compare(a.ID, b.ID) })
	return next
}

// union adds to r what only other knows.
func (r record) union(other record) record {
	for _, theirs := range other {
		ours := r.find(theirs.ID)
		if ours == nil {
			r = r.with(theirs)
			continue
		}
		merged := *ours
		merged.Announced = ours.Announced.With(theirs.Announced...)
		merged.Claims, merged.Containers = slices.Clone(ours.Claims), slices.Clone(ours.Containers)
		for _, c := range theirs.Claims {
			if ours.claim(c.Path) == nil {
				merged.Claims = append(merged.Claims, c)
			}
		}
		for _, c := range theirs.Containers {
			if ours.container(c.Path) == nil {
				merged.Containers = append(merged.Containers, c)
			}
		}
		r = r.with(&merged)
	}
	return r
}

// join puts the two places together. The annotation wins, because it changes in the same request as the object.
func join(annotation, companion record) record {
	whole := annotation.union(companion)
	for _, private := range companion {
		h := *whole.find(private.ID)
		h.RestInCompanion, h.allInCompanion = false, slices.ContainsFunc(private.Claims, func(c RecordedClaim) bool { return !c.inCompanion() })
		h.RestInAnnotation = private.RestInAnnotation && annotation.find(private.ID) == nil
		h.Revision, h.Salt, h.WriteOnlyDigest, h.Version = private.Revision, private.Salt, private.WriteOnlyDigest, private.Version
		h.Origin = cmp.Or(h.Origin, private.Origin)
		if h.ResolvedIndexes == nil {
			h.ResolvedIndexes = private.ResolvedIndexes
		}
		whole = whole.with(&h)
	}
	return whole
}

// split is the reverse of join.
func (r record) split() (annotation, companion record) {
	secret := r.writeOnlyPaths()
	for _, h := range r {
		plain, private := *h, *h
		plain.Revision, plain.Salt, plain.WriteOnlyDigest, plain.Version, private.Announced = "", "", "", "", nil
		plain.Claims, plain.Containers, private.Claims, private.Containers = nil, nil, nil, nil
		for _, c := range h.Claims {
			if c.inCompanion() || h.allInCompanion {
				private.Claims = append(private.Claims, c)
			} else {
				plain.Claims = append(plain.Claims, c)
			}
		}
		for _, c := range h.Containers {
			c.Secret = c.Secret || c.repeats(secret)
			if !c.Secret && slices.ContainsFunc(plain.Claims, func(recorded RecordedClaim) bool { return c.Path.Contains(recorded.Path) }) {
				plain.Containers = append(plain.Containers, c)
			} else {
				private.Containers = append(private.Containers, c)
			}
		}
		inCompanion := h.allInCompanion || h.Salt != "" || len(private.Claims) > 0 || slices.ContainsFunc(private.Containers, container.isSecret)
		if inCompanion {
			companion = append(companion, &private)
			plain.RestInCompanion, plain.ResolvedIndexes = true, nil
		}
		// Whoever destroys or restores the object must learn of an adoption, even without the companion.
		if len(plain.Claims) > 0 || len(plain.Announced) > 0 || !inCompanion || h.IsAdoption() {
			plain.RestInAnnotation, private.RestInAnnotation = false, true
			annotation = append(annotation, &plain)
		}
	}
	return annotation, companion
}
