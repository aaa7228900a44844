package record

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// writeOnlyPaths gives where the claims have put write-only values.
func writeOnlyPaths(claims []RecordedClaim) (paths redact.Paths) {
	for _, c := range claims {
		if location, found := c.writeOnlyPath(); found {
			paths = paths.With(location)
		}
	}
	return paths
}

func (c RecordedClaim) writeOnlyPath() (objectpath.Path, bool) {
	location := redact.Location(c.Path)
	// An entry that is only to be present has no value, unless that is in what identifies it.
	hasValue := c.Op == Equal || c.Op == Present && len(location) < len(c.Path)
	return location, c.WriteOnly && hasValue
}

// writeOnlyPaths also asks the claims, since 0.2.0 left Announced out for a Secret and with record_in = "secret".
func (entry *Entry) writeOnlyPaths() redact.Paths {
	if entry.ID == pastID {
		return nil
	}
	return entry.Announced.With(writeOnlyPaths(entry.Claims)...)
}

func (r record) writeOnlyPaths() (paths redact.Paths) {
	for _, entry := range r {
		paths = paths.With(entry.writeOnlyPaths()...)
	}
	return paths
}

// WriteOnlyPaths gives where the object has write-only values, as far as the ledger has been read.
func (l *Ledger) WriteOnlyPaths() redact.Paths { return l.whole.writeOnlyPaths() }

// WriteOnlyPathsOf gives the write-only paths that the object itself lists. A copy's record counts too, since the copy
// has the same values.
func WriteOnlyPathsOf(object map[string]any) (redact.Paths, error) {
	stored, err := readFrom(object)
	if err != nil {
		return nil, fmt.Errorf("cannot use the annotation %s: %w", Annotation, err)
	}
	return stored.Entries.writeOnlyPaths(), nil
}

// Redact gives object without its record, and without the values at WriteOnlyPathsOf. It does not change object.
func Redact(object map[string]any) (map[string]any, error) {
	paths, err := WriteOnlyPathsOf(object)
	if err != nil {
		return nil, err
	}
	return paths.Redact(record{}.writeTo(object, header{})), nil
}

// WriteOnlyValues gives what the write-only claims are about to write, which no message may quote. That includes what
// identifies a list entry, unless it is a name, so that a message can still point at a field.
func WriteOnlyValues(claims []Claim) (values []string) {
	for _, c := range claims {
		if !c.WriteOnly {
			continue
		}
		values = kube.AppendScalars(values, c.Value)
		for _, step := range c.Path[len(redact.Location(c.Path)):] {
			key := maps.Clone(step.Key)
			delete(key, "name")
			values = kube.AppendScalars(kube.AppendScalars(values, key), step.Entry)
		}
	}
	return values
}

// SensitiveValues gives what no message about the object may quote: all that is secret in it, in the other states of it
// that are given, and in the originals that the record keeps.
func (l *Ledger) SensitiveValues(states ...map[string]any) (values []string) {
	paths := redact.Of(l.object, l.WriteOnlyPaths())
	for _, entry := range l.whole {
		for _, c := range entry.Claims {
			if c.inCompanion() {
				paths, values = paths.With(c.Path), kube.AppendScalars(values, c.Original)
			}
		}
	}
	return append(values, valuesAt(paths, append(slices.Clip(states), l.object)...)...)
}

// sensitiveValues adds what the edit writes, which may not be on record yet, to the ledger's.
func (e *Edit) sensitiveValues(result map[string]any) []string {
	written := valuesAt(writeOnlyPaths(withoutDigests(e.claims)), result)
	return slices.Concat(WriteOnlyValues(e.claims), written, e.ledger.SensitiveValues(e.before, result))
}

func valuesAt(paths redact.Paths, objects ...map[string]any) (values []string) {
	for _, object := range objects {
		for _, path := range paths {
			value, _ := path.Get(object)
			values = kube.AppendScalars(values, value)
		}
	}
	return values
}

// WithWriteOnlyPaths prepares live for Redact: it gives it with an annotation that lists all the WriteOnlyPaths, those of
// the companion included. live is the ledger's object or a later state of it. The result must not be changed.
func (l *Ledger) WithWriteOnlyPaths(live *unstructured.Unstructured) *unstructured.Unstructured {
	locations := record{}.withResidue(residueID, l.WriteOnlyPaths())
	return &unstructured.Unstructured{Object: annotated(live.Object, locations.encode(header{}))}
}

// IsSensitive reports whether the live value at path may be a secret, which must be neither shown nor stored.
func (l *Ledger) IsSensitive(path objectpath.Path) bool {
	return redact.Of(l.object, l.WriteOnlyPaths()).Overlaps(path) || slices.ContainsFunc(l.whole, func(entry *Entry) bool {
		return slices.ContainsFunc(entry.Claims, func(c RecordedClaim) bool { return c.Sensitive && c.Path.Overlaps(path) })
	})
}

// HasWriteOnly reports whether any owner has write-only values in the object.
func (l *Ledger) HasWriteOnly() bool {
	return slices.ContainsFunc(l.whole, func(entry *Entry) bool { return len(entry.Announced) > 0 || entry.WriteOnlyDigest != "" })
}

// Announce gives the body of a new object the part of its record that says where its write-only values are, so that
// no reader ever finds them without it.
func Announce(body map[string]any, owner Owner, claims []Claim) map[string]any {
	entry := &Entry{ID: owner.ID, Manager: owner.Manager, NoUndo: owner.NoUndo, Applies: true, RestInCompanion: true, Announced: writeOnlyPaths(withoutDigests(claims))}
	if len(entry.Announced) == 0 {
		return body
	}
	return record{entry}.writeTo(body, header{})
}

func withoutDigests(claims []Claim) []RecordedClaim {
	recorded := make([]RecordedClaim, len(claims))
	for i, c := range claims {
		recorded[i] = RecordedClaim{Path: c.Path, Op: c.Op, WriteOnly: c.WriteOnly}
	}
	return recorded
}
