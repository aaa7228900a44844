package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Annotation holds the plain part of an object's record.
const Annotation = "farrier.io/record"

var (
	annotations    = objectpath.Fields("metadata", "annotations")
	annotationPath = annotations.Field(Annotation)
)

// A format's version goes up whenever an older Farrier would misread a record. Only a compressed one needs format 2.
const (
	plainVersion      = 1
	compressedVersion = 2
)

// header says whose record it is.
type header struct {
	Version int    `json:"version"`
	UID     string `json:"uid"`
	// Object is the kind and name, which tell a restored object from a copy.
	Object string `json:"object,omitempty"`
	// Writer is the field manager that wrote the annotation, unless it is the default one.
	Writer string `json:"writer,omitempty"`
	// Rollbacks makes the text differ from one that a rollback has brought back, so that writing it is a change.
	Rollbacks int `json:"rollbacks,omitempty"`
}

type storedRecord struct {
	header
	Entries record `json:"holders"`
}

// encode gives the empty string for an empty record.
func (r record) encode(h header) string {
	if len(r) == 0 {
		return ""
	}
	h.Version = plainVersion
	return string(canonical(storedRecord{h, r}))
}

var errDamaged = errors.New("it is damaged; delete it and apply again, at the price of the original values that it held")

func decode(text string) (stored storedRecord, err error) {
	if text == "" {
		return stored, nil
	}
	err = kjson.Unmarshal([]byte(text), &stored)
	switch newer := versioned.Check(stored.Version, compressedVersion); {
	case newer != nil:
		return storedRecord{}, fmt.Errorf("it %w", newer)
	case err != nil || stored.Version < plainVersion || slices.ContainsFunc(stored.Entries, damaged):
		return storedRecord{}, errDamaged
	}
	return stored, nil
}

func damaged(h *Entry) bool {
	rootless := func(p objectpath.Path) bool { return len(p) == 0 || p[0].Kind != objectpath.FieldStep }
	return h == nil ||
		slices.ContainsFunc(h.Claims, func(c RecordedClaim) bool { return rootless(c.Path) }) ||
		slices.ContainsFunc(h.Announced, rootless) ||
		slices.ContainsFunc(h.Containers, func(c container) bool { return rootless(c.Path) })
}

// readFrom gives what the object itself says: its annotation and its note.
func readFrom(object map[string]any) (storedRecord, error) {
	value, _ := annotationPath.Get(object)
	text, _ := value.(string)
	stored, err := decode(text)
	if err != nil {
		return stored, err
	}
	_, text = findNote(object)
	note, err := decode(text)
	for _, h := range note.Entries {
		h.inNote = true
		stored.Entries = stored.Entries.with(h)
	}
	return stored, err
}

// writeTo is the reverse of readFrom. It copies no more of object than it changes.
func (r record) writeTo(object map[string]any, h header) map[string]any {
	var annotation, note record
	for _, entry := range r {
		if entry.inNote {
			note = append(note, entry)
		} else {
			annotation = append(annotation, entry)
		}
	}
	return withNote(annotated(object, annotation.encode(h)), note.encode(header{}))
}

// annotated gives object with the given text for its annotation, or with none.
func annotated(object map[string]any, text string) map[string]any {
	value, _ := annotations.Get(object)
	existing, _ := value.(map[string]any)
	if _, found := existing[Annotation]; !found && text == "" {
		return object
	}
	changed := map[string]any{}
	maps.Copy(changed, existing)
	changed[Annotation] = text
	if text == "" {
		delete(changed, Annotation)
	}
	if len(changed) == 0 {
		return withMetadata(object, "annotations", nil)
	}
	return withMetadata(object, "annotations", changed)
}

// withMetadata gives object with one field of its metadata changed, or removed by nil.
func withMetadata(object map[string]any, name string, value any) map[string]any {
	existing, _ := object["metadata"].(map[string]any)
	metadata := map[string]any{}
	maps.Copy(metadata, existing)
	metadata[name] = value
	if value == nil {
		delete(metadata, name)
	}
	object = maps.Clone(object)
	object["metadata"] = metadata
	return object
}

// A holder that may leave no annotation must still tell every reader where its write-only values are. It does so in
// the note: an entry of managedFields that owns one made-up field, whose name is the record. An object's owner neither
// compares nor copies managedFields, and no apply can conflict with a field that does not exist.
const (
	noteManager = "farrier-record"
	notePrefix  = "f:" + Annotation + "="
)

// findNote gives the note's position in managedFields and its text, or -1.
func findNote(object map[string]any) (int, string) {
	for i, entry := range managedFieldsOf(object) {
		if o := ownerOf(entry); o.Manager == noteManager {
			for name := range o.Fields {
				if text, found := strings.CutPrefix(name, notePrefix); found {
					return i, text
				}
			}
		}
	}
	return -1, ""
}

func withNote(object map[string]any, text string) map[string]any {
	at, existing := findNote(object)
	if existing == text {
		return object
	}
	entries := slices.Clone(managedFieldsOf(object))
	if at >= 0 {
		entries = slices.Delete(entries, at, at+1)
	}
	if text != "" {
		apiVersion, _ := object["apiVersion"].(string)
		note := owner{Manager: noteManager, Operation: applyOperation, APIVersion: apiVersion, Fields: fieldSet{notePrefix + text: fieldSet{}}}
		entries = append(entries, note.entry())
	}
	return withManagers(object, entries)
}

// Origin says how a holding came onto an object, if not by its holder's write. Such a holder may be long gone, so its
// claims stand in nobody's way.
type Origin string

const (
	// Restored came with a backup of the object.
	Restored Origin = "restored"
	// RolledBack came from an earlier state of this very object, as `kubectl rollout undo` takes it from a ReplicaSet.
	RolledBack Origin = "rolledBack"
)

func (r record) from(origin Origin) record {
	marked := make(record, len(r))
	for i, h := range r {
		marked[i] = new(*h)
		// A rollback does not reach the note.
		if !h.isResidue() && (origin == Restored || !h.inNote) {
			marked[i].Origin = origin
		}
	}
	return marked
}

// isOf reports whether the record was written for live, or for an earlier object of its name. Otherwise it came along
// with a copy, as a ReplicaSet gets its Deployment's.
func (s storedRecord) isOf(live *unstructured.Unstructured) bool {
	switch {
	case s.UID == "" || s.UID == string(live.GetUID()):
		return true
	case s.Object != "":
		return s.Object == kube.RefOf(live).Qualified()
	}
	// 0.2.0 did not store the name.
	return !slices.ContainsFunc(live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return string(owner.UID) == s.UID })
}

// isRolledBack reports whether another tool than Farrier has put the annotation there.
func (s storedRecord) isRolledBack(object map[string]any) bool {
	// The server makes up the last two for fields whose manager it has forgotten or never knew.
	ours := []string{kube.DefaultFieldManager, s.Writer, "ancient-changes", "before-first-apply"}
	for _, h := range s.Entries {
		ours = append(ours, h.Manager)
	}
	writers := record{}.foreignManagers(object, annotationPath)
	return len(writers) > 0 && !slices.ContainsFunc(writers, func(o owner) bool { return slices.Contains(ours, o.Manager) })
}
