package record

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// Entry is one owner's part of the record. It is complete in itself: where owners share a path, each has a copy
// of its one original, so that any of them can be the last to leave.
type Entry struct {
	ID          string `json:"id"`
	SpecDigest  string `json:"intent,omitempty"`
	Manager     string `json:"manager,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	NoUndo      bool   `json:"noUndo,omitempty"`
	Applies     bool   `json:"applies,omitempty"`
	// Enforced says that the owner has an admission policy, or is about to.
	Enforced bool `json:"enforced,omitempty"`
	// RestInCompanion is set in the annotation if the companion has the rest of the entry. It is cleared once that is
	// read, so in a ledger it means that the rest is unread or lost.
	RestInCompanion bool `json:"split,omitempty"`
	// RestInAnnotation is the same the other way round.
	RestInAnnotation bool `json:"annotated,omitempty"`

	// Announced tells readers who cannot see the companion where the object holds write-only values.
	Announced redact.Paths `json:"conceals,omitempty"`
	// Origin is set if someone else has put the entry on the object, until its owner writes again.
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
	// inNote says that what would be in the annotation is in the note. See noteManager.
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
	// CoOwned says that another manager applied the same value before we did, so that its owning the field proves no new write.
	CoOwned bool `json:"coOwned,omitempty"`
	// Digest is that of the written value as the server stored it, or empty for no value.
	Digest string `json:"written,omitempty"`
	// PreviousDigests are what Digest was, for as long as the write that changes it may not have happened.
	PreviousDigests []string `json:"previous,omitempty"`

	// Original holds the displaced value, or nothing if there was none.
	Original []any `json:"original,omitempty"`
	// Managers are the field managers that the claim displaced, each with the fields that it lost.
	Managers []managedfields.Entry `json:"owners,omitempty"`
}

// container is what undo must know of a map, list, entry or text that claims lead through.
type container struct {
	Path objectpath.Path `json:"path"`
	// Made says that it was not there before. A revert removes it when no more is left in it than Defaults, which are
	// digests of its identity and of what the server added.
	Made     bool     `json:"made,omitempty"`
	Defaults []string `json:"filler,omitempty"`
	// Order is a list's original order, kept once a claim removed or moved an entry.
	Order *order `json:"order,omitempty"`
	// Text is a document's original bytes.
	Text *string `json:"text,omitempty"`
	// Secret says that Text or Order may give a write-only value away, so that it is kept in the companion.
	Secret bool `json:"secret,omitempty"`
}

// repeats reports whether the container's text or order is that of something secret.
func (c container) repeats(secret redact.Paths) bool {
	return (c.Text != nil || c.Order != nil) && slices.ContainsFunc(secret, func(path objectpath.Path) bool { return path.Contains(c.Path) })
}

// String names the claim's path without giving away a secret.
func (c RecordedClaim) String() string { return c.Path.Format(c.Sensitive) }

func (c RecordedClaim) inCompanion() bool { return c.Sensitive || c.DisplacesSecret }

// digestAt gives what the claim's Digest would be for the value that object has at its path.
func (entry *Entry) digestAt(c RecordedClaim, object *objectpath.Reader) string {
	value, found := object.Get(c.Path)
	switch {
	case !found:
		return ""
	case c.Op == Present:
		return string(Present)
	case c.Sensitive:
		return digest(entry.Salt, value)
	}
	return Fingerprint(value)
}

// holds reports whether object has what was written for the claim.
func (entry *Entry) holds(c RecordedClaim, object *objectpath.Reader) bool {
	// The server drops an empty map that was to be present. Whatever is there later is no drift.
	return c.Op == Present && c.Digest == "" || entry.digestAt(c, object) == c.Digest
}

// holdsOrHeld is holds, and also accepts the value from before a write that may not have happened.
func (entry *Entry) holdsOrHeld(c RecordedClaim, object *objectpath.Reader) bool {
	return entry.holds(c, object) || slices.Contains(c.PreviousDigests, entry.digestAt(c, object))
}

// overwrites reports whether the claim decides the whole value at path.
func (c RecordedClaim) overwrites(path objectpath.Path) bool {
	return c.Op != Present && c.Path.Contains(path)
}

// IsAdoption reports whether the owner manages the whole object, without having created it.
func (entry *Entry) IsAdoption() bool { return entry.Applies && !entry.NoUndo }

func (entry *Entry) writeOnlyClaims() []RecordedClaim {
	return slices.DeleteFunc(slices.Clone(entry.Claims), func(c RecordedClaim) bool { return !c.WriteOnly })
}

// claimIndex points into the slice of claims that it was made of.
type claimIndex struct {
	objectpath.Index[*RecordedClaim]
}

func indexClaims(claims []RecordedClaim) *claimIndex {
	index := &claimIndex{}
	for i, c := range claims {
		index.Add(c.Path, &claims[i])
	}
	return index
}

// overwrites reports whether one of the claims decides the whole value at path.
func (x *claimIndex) overwrites(path objectpath.Path) bool {
	return slices.ContainsFunc(x.Around(path), func(c *RecordedClaim) bool { return c.overwrites(path) })
}

func indexContainers(containers []container) *objectpath.Index[*container] {
	index := &objectpath.Index[*container]{}
	for i, c := range containers {
		index.Add(c.Path, &containers[i])
	}
	return index
}

// claim and container are for a single path. For many, make an index.
func (entry *Entry) claim(path objectpath.Path) *RecordedClaim {
	for i := range entry.Claims {
		if entry.Claims[i].Path.Equal(path) {
			return &entry.Claims[i]
		}
	}
	return nil
}

func (entry *Entry) container(path objectpath.Path) *container {
	for i := range entry.Containers {
		if entry.Containers[i].Path.Equal(path) {
			return &entry.Containers[i]
		}
	}
	return nil
}

// isOriginal reports whether the result of a Get of the claim's path is the original.
func (c RecordedClaim) isOriginal(value any, found bool) bool {
	if len(c.Original) == 0 {
		return !found
	}
	return found && (c.Op == Present || reflect.DeepEqual(value, c.Original[0]))
}

// record is the entries on one object, or those of them that one place stores. It is never changed in place.
type record []*Entry

func (r record) find(id string) *Entry {
	for _, entry := range r {
		if entry.ID == id {
			return entry
		}
	}
	return nil
}

// findOrEmpty is find for a caller to whom an owner that is not on record is one that claims nothing.
func (r record) findOrEmpty(id string) *Entry { return cmp.Or(r.find(id), &Entry{}) }

func (r record) without(id string) record {
	return slices.DeleteFunc(slices.Clone(r), func(entry *Entry) bool { return entry.ID == id })
}

func (r record) with(entry *Entry) record {
	next := append(r.without(entry.ID), entry)
	slices.SortFunc(next, func(a, b *Entry) int { return strings.Compare(a.ID, b.ID) })
	return next
}

// revertibleClaims gives the claims of all patches and adoptions.
func (r record) revertibleClaims() (claims []RecordedClaim) {
	for _, entry := range r {
		if !entry.NoUndo {
			claims = append(claims, entry.Claims...)
		}
	}
	return claims
}

// union adds to r what only other knows.
func (r record) union(other record) record {
	for _, theirs := range other {
		ours := r.find(theirs.ID)
		if ours == nil {
			r = r.with(theirs)
			continue
		}
		merged := ours.clone()
		merged.Announced = ours.Announced.With(theirs.Announced...)
		claims, containers := indexClaims(ours.Claims), indexContainers(ours.Containers)
		for _, c := range theirs.Claims {
			if claims.First(c.Path) == nil {
				merged.Claims = append(merged.Claims, c)
			}
		}
		for _, c := range theirs.Containers {
			if containers.First(c.Path) == nil {
				merged.Containers = append(merged.Containers, c)
			}
		}
		r = r.with(merged)
	}
	return r
}

// join puts the two parts of a record together. The annotation wins, because it changes in the same request as the object.
func join(annotation, companion record) record {
	whole := annotation.union(companion)
	for _, private := range companion {
		entry := *whole.find(private.ID)
		entry.RestInCompanion = false
		entry.allInCompanion = slices.ContainsFunc(private.Claims, func(c RecordedClaim) bool { return !c.inCompanion() })
		entry.RestInAnnotation = private.RestInAnnotation && annotation.find(private.ID) == nil
		entry.Revision, entry.Salt, entry.WriteOnlyDigest, entry.Version = private.Revision, private.Salt, private.WriteOnlyDigest, private.Version
		entry.Origin = cmp.Or(entry.Origin, private.Origin)
		if entry.ResolvedIndexes == nil {
			entry.ResolvedIndexes = private.ResolvedIndexes
		}
		whole = whole.with(&entry)
	}
	return whole
}

// split is the reverse of join.
func (r record) split() (annotation, companion record) {
	secret := r.writeOnlyPaths()
	for _, entry := range r {
		plain, private := *entry, *entry
		plain.Revision, plain.Salt, plain.WriteOnlyDigest, plain.Version, private.Announced = "", "", "", "", nil
		plain.Claims, plain.Containers, private.Claims, private.Containers = nil, nil, nil, nil
		for _, c := range entry.Claims {
			if c.inCompanion() || entry.allInCompanion {
				private.Claims = append(private.Claims, c)
			} else {
				plain.Claims = append(plain.Claims, c)
			}
		}
		plainClaims := sync.OnceValue(func() *claimIndex { return indexClaims(plain.Claims) })
		for _, c := range entry.Containers {
			c.Secret = c.Secret || c.repeats(secret)
			if !c.Secret && len(plainClaims().Within(c.Path)) > 0 {
				plain.Containers = append(plain.Containers, c)
			} else {
				private.Containers = append(private.Containers, c)
			}
		}
		hasSecrets := entry.Salt != "" || slices.ContainsFunc(private.Containers, func(c container) bool { return c.Secret })
		inCompanion := entry.allInCompanion || len(private.Claims) > 0 || hasSecrets
		if inCompanion {
			companion = append(companion, &private)
			plain.RestInCompanion, plain.ResolvedIndexes = true, nil
		}
		hasPlainPart := len(plain.Claims) > 0 || len(plain.Announced) > 0
		// Whoever destroys or restores the object must learn of an adoption, even without the companion.
		if hasPlainPart || !inCompanion || entry.IsAdoption() {
			plain.RestInAnnotation, private.RestInAnnotation = false, true
			annotation = append(annotation, &plain)
		}
	}
	return annotation, companion
}
