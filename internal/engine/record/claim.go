// Package record remembers what Farrier wants of an object that it shares with others, and what that displaced.
//
// Its terms:
//   - A [Claim] says that a path has a value, exists, or is absent. Its original is what was there before.
//   - An [Owner] is a resource that has claims: a patch, an adoption, or the creator of the object.
//   - The record has an [Entry] for each owner: its claims, a digest of each written value, and the originals.
//   - The record is stored in an annotation on the object. What is sensitive goes in a Secret, the companion.
//   - A field manager is the API server's name for a writer, as in managedFields. It need not be Farrier.
//
// A [Store] reads an object's record into a [Ledger], which answers questions about drift. An [Edit] changes object
// and record in an order that survives being cut short at any request.
//
// Values are those of an unstructured object: map[string]any, []any, string, bool, int64, float64 and nil.
package record

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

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

// Claim is one thing that an owner wants of an object.
type Claim struct {
	Path  objectpath.Path
	Op    Op
	Value any
	// WriteOnly marks a claim that comes from a write-only argument. A Secret's data is sensitive without it.
	WriteOnly bool
}

// String names the claim's path without giving away a write-only value.
func (c Claim) String() string { return c.Path.Format(c.WriteOnly) }

// Owner is a resource that has claims on an object.
type Owner struct {
	// ID tells the owner from the others on one object. It must not change while the resource lives.
	ID string
	// SpecDigest is a digest of the owner's configuration, write-only values left out. It may be empty.
	SpecDigest string
	// Manager is the field manager of its writes.
	Manager string
	// Subresource is what its claims are written through, if not the object itself.
	Subresource string

	// WriteOnly is the whole of its write-only input, or nil. Only a salted digest is kept, in the companion.
	WriteOnly any
	// Version is the user's version of WriteOnly, or empty.
	Version string
	// KeepWriteOnly leaves the owner's write-only claims, and the version, as they are recorded.
	KeepWriteOnly bool

	// NoUndo marks the creator of the object. It displaces nothing, so no originals are kept.
	NoUndo bool
	// Enforced says that an admission policy keeps its claims too.
	Enforced bool
	// InSecret keeps all of its entry in the companion.
	InSecret bool
	// Unannounced keeps the paths of its write-only values out of the annotation.
	Unannounced bool
	// Force takes paths from other owners that want something else of them.
	Force bool
	// ResolvedIndexes say which list entry each index of a JSON patch meant when it was first applied.
	ResolvedIndexes map[string]objectpath.Path
	// Inherited are paths that have no original, because the owner takes over from the resource that added them.
	Inherited []objectpath.Path
	// Reads are further paths whose values its claims were worked out from.
	Reads []objectpath.Path
	// Plain is what it applies beside its write-only values. Where that overwrites one, the value is no longer sensitive.
	Plain map[string]any

	// applies says that its own writes are server-side applies.
	applies bool
	// salt and revision are drawn for each edit. They are used only if the entry needs a new one.
	salt, revision string
}

// Leaves compiles a partial object into claims on its leaves. A null claims absence. A list whose entries have
// keys is claimed entry by entry, and any other list as a whole.
func Leaves(document map[string]any, writeOnly bool) []Claim {
	return appendLeaves(nil, nil, document, writeOnly)
}

func appendLeaves(claims []Claim, path objectpath.Path, value any, writeOnly bool) []Claim {
	switch value := value.(type) {
	case nil:
		return append(claims, Claim{Path: path, Op: Absent, WriteOnly: writeOnly})
	case map[string]any:
		before := len(claims)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !path.EndsInKey(name) {
				claims = appendLeaves(claims, path.Field(name), value[name], writeOnly)
			}
		}
		if len(claims) == before && len(path) > 0 {
			claims = append(claims, Claim{Path: path, Op: Present, WriteOnly: writeOnly})
		}
		return claims
	case []any:
		if identity := objectpath.IdentityOf(path.LastField(), value, nil); identity != nil {
			for i, entry := range value {
				claims = appendLeaves(claims, path.Then(identity.Step(value, i)), entry, writeOnly)
			}
			return claims
		}
	}
	return append(claims, Claim{Path: path, Value: value, WriteOnly: writeOnly})
}

// Apply makes the claims true of object, one after the other.
func Apply(object map[string]any, claims []Claim) error {
	editor := objectpath.NewEditor(object)
	for _, c := range claims {
		if err := c.apply(editor); err != nil {
			return err
		}
	}
	return editor.Close()
}

func (c Claim) apply(editor *objectpath.Editor) error {
	switch c.Op {
	case Absent:
		return editor.Remove(c.Path)
	case Present:
		if _, found := editor.Get(c.Path); found {
			return nil
		}
		return editor.Set(c.Path, c.Path.Last().Minimal())
	}
	return editor.Set(c.Path, runtime.DeepCopyJSONValue(c.Value))
}

// Fingerprint is a short, unsalted digest of a plain value. It must not be given a secret.
func Fingerprint(value any) string { return digest("", value) }

func digest(salt string, value any) string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write(canonical(value))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:12])
}

// canonical is JSON with sorted keys. Encoding cannot fail, since everything here was decoded from JSON.
func canonical(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
