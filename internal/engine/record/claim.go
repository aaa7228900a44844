// Package record remembers what Farrier wants of an object that it shares with others, and what that displaced.
//
// A [Claim] says that a path has a value, exists, or is absent. The record says who holds each claim, how to
// recognise what was written, and what was there before. It lives in the cluster: plain paths in an annotation on the
// object, and secret ones in a companion Secret. A [Store] reads both into a [Ledger], which answers questions about
// drift, and an [Edit] changes object and record in an order that survives being cut short at any request.
//
// Values are those of an unstructured object: map[string]any, []any, string, bool, int64, float64 and nil.
package record

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Op is what a claim wants of its path.
type Op string

const (
	// Equal wants the path to have the claim's value.
	Equal Op = ""
	// Absent wants nothing at the path.
	Absent Op = "absent"
	// Present wants a map or a list entry at the path, whatever it holds.
	Present Op = "present"
)

// Claim is one thing that a holder wants of an object.
type Claim struct {
	Path  objectpath.Path
	Op    Op
	Value any
	// WriteOnly marks a claim that comes from a write-only argument. A Secret's data is kept as secret without it.
	WriteOnly bool
}

// String names the claim's path without giving away a write-only value.
func (c Claim) String() string { return c.Path.Format(c.WriteOnly) }

// Owner is a resource that holds claims.
type Owner struct {
	// ID tells the holder from the others on one object. It must not change while the resource lives.
	ID string
	// SpecDigest is a digest of the holder's configuration, write-only values left out. It may be empty.
	SpecDigest string
	// Manager is the field manager of its writes.
	Manager string
	// Subresource is what its claims are written through, if not the object itself.
	Subresource string

	// WriteOnly is the whole of its write-only input, or nil. Only a salted digest is kept, in the companion.
	WriteOnly any
	// Version is the user's version of WriteOnly, or empty.
	Version string
	// KeepWriteOnly leaves the holder's write-only claims, and the version, as they are recorded.
	KeepWriteOnly bool

	// NoUndo is for the holder that made the object: it displaces nothing, so no originals are kept.
	NoUndo bool
	// InSecret keeps the whole of its record in the companion.
	InSecret bool
	// Unannounced leaves the object without word of where the holder's write-only values are.
	Unannounced bool
	// Force takes paths from other holders that want something else of them.
	Force bool
	// ResolvedIndexes are the holder's own notes of which list entry a position meant when it was first resolved.
	ResolvedIndexes map[string]objectpath.Path
	// Inherited are paths that count as absent before the holder came, because it takes over from whoever added them.
	Inherited []objectpath.Path
	// Reads are further paths whose values its claims were worked out from.
	Reads []objectpath.Path
	// Plain is what an owner applies beside its write-only values. Where it overwrites one, the value is no secret.
	Plain map[string]any

	// applies says that its own writes are server-side applies.
	applies bool
	// salt is for its digests, unless the record has one already, and revision for a write of write-only values.
	salt, revision string
}

// Leaves compiles a partial object into claims on its leaves. A null claims absence. A list whose entries have
// keys is claimed entry by entry, and any other list as a whole.
func Leaves(document map[string]any, secret bool) []Claim {
	return appendLeaves(nil, nil, document, secret)
}

func appendLeaves(claims []Claim, path objectpath.Path, value any, secret bool) []Claim {
	switch value := value.(type) {
	case nil:
		return append(claims, Claim{Path: path, Op: Absent, WriteOnly: secret})
	case map[string]any:
		before := len(claims)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !path.EndsInKey(name) {
				claims = appendLeaves(claims, path.Field(name), value[name], secret)
			}
		}
		if len(claims) == before && len(path) > 0 {
			claims = append(claims, Claim{Path: path, Op: Present, WriteOnly: secret})
		}
		return claims
	case []any:
		if identity := objectpath.IdentityOf(path.LastField(), value, nil); identity != nil {
			for i, entry := range value {
				claims = appendLeaves(claims, path.Then(identity.Step(value, i)), entry, secret)
			}
			return claims
		}
	}
	return append(claims, Claim{Path: path, Value: value, WriteOnly: secret})
}
