package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/lru"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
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
func (r record) encode(head header) string {
	if len(r) == 0 {
		return ""
	}
	head.Version = plainVersion
	return string(canonical(storedRecord{head, r}))
}

var errDamaged = errors.New("it is damaged; delete it and apply again, at the price of the original values that it held")

// decoded holds the records that were last read, since each of an object's patches reads all of its record.
var decoded = lru.New(32)

// decode gives entries that are shared, in a slice of the caller's own.
func decode(text string) (stored storedRecord, err error) {
	if text == "" {
		return stored, nil
	}
	cached, isKnown := decoded.Get(text)
	if isKnown {
		stored = cached.(storedRecord)
	} else if stored, err = parse(text); err == nil {
		decoded.Add(text, stored)
	}
	stored.Entries = slices.Clone(stored.Entries)
	return stored, err
}

func parse(text string) (stored storedRecord, err error) {
	err = kjson.Unmarshal([]byte(text), &stored)
	newer := versioned.Check(stored.Version, compressedVersion)
	switch {
	case newer != nil:
		return storedRecord{}, fmt.Errorf("it %w", newer)
	case err != nil || stored.Version < plainVersion || slices.ContainsFunc(stored.Entries, damaged):
		return storedRecord{}, errDamaged
	}
	return stored, nil
}

func rootless(p objectpath.Path) bool { return len(p) == 0 || p[0].Kind != objectpath.FieldStep }

func damaged(entry *Entry) bool {
	return entry == nil ||
		slices.ContainsFunc(entry.Claims, func(c RecordedClaim) bool { return rootless(c.Path) }) ||
		slices.ContainsFunc(entry.Announced, rootless) ||
		slices.ContainsFunc(entry.Containers, func(c container) bool { return rootless(c.Path) })
}

// readFrom gives what the object itself says: its annotation and its note.
func readFrom(object map[string]any) (storedRecord, error) {
	value, _ := annotationPath.Get(object)
	text, _ := value.(string)
	stored, err := decode(text)
	if err != nil {
		return stored, err
	}
	note, err := decode(noteOf(object))
	for _, entry := range note.Entries {
		entry = entry.clone()
		entry.inNote = true
		stored.Entries = stored.Entries.with(entry)
	}
	return stored, err
}

// writeTo is the reverse of readFrom. It copies no more of object than it changes.
func (r record) writeTo(object map[string]any, head header) map[string]any {
	var annotation, note record
	for _, entry := range r {
		if entry.inNote {
			note = append(note, entry)
		} else {
			annotation = append(annotation, entry)
		}
	}
	return withNote(annotated(object, annotation.encode(head)), note.encode(header{}))
}

// annotated gives object with the given text for its annotation, or with none. The text takes the place of any receipts.
func annotated(object map[string]any, text string) map[string]any {
	object = withoutReceipts(object)
	switch {
	case text != "":
		return annotationPath.With(object, text)
	case !annotationPath.Exists(object):
		return object
	case len(annotations.Map(object)) == 1:
		return annotations.With(object, nil)
	}
	return annotationPath.With(object, nil)
}

// An owner that may leave no annotation must still tell every reader where its write-only values are. It does so in
// the note: an entry of managedFields that owns one made-up field, whose name is the record. The tools that manage objects
// neither compare nor copy managedFields, and no apply can conflict with a field that does not exist.
const (
	noteManager = "farrier-record"
	notePrefix  = Annotation + "="
)

// noteOf gives the text of the object's note, or "".
func noteOf(object map[string]any) string {
	for _, note := range managedfields.OfManager(object, noteManager) {
		for step := range managedfields.Steps(note.Fields) {
			if text, found := strings.CutPrefix(step.Name, notePrefix); found {
				return text
			}
		}
	}
	return ""
}

func withNote(object map[string]any, text string) map[string]any {
	old := noteOf(object)
	if old == text {
		return object
	}
	field := func(text string) fieldpath.Path { return fieldpath.MakePathOrDie(notePrefix + text) }
	managers := slices.DeleteFunc(managedfields.Of(object), func(manager managedfields.Entry) bool { return manager.Fields.Has(field(old)) })
	if text != "" {
		apiVersion, _ := object["apiVersion"].(string)
		managers = append(managers, managedfields.Entry{Manager: noteManager, Operation: managedfields.Apply, APIVersion: apiVersion, Fields: fieldpath.NewSet(field(text))})
	}
	return managedfields.With(object, managers)
}

// Origin says how an entry came onto an object, if not by its owner's write. Such an owner may be long gone, so its
// claims stand in nobody's way.
type Origin string

const (
	// Restored came with a backup of the object.
	Restored Origin = "restored"
	// RolledBack came from an earlier state of this very object, as `kubectl rollout undo` takes it from a ReplicaSet.
	RolledBack Origin = "rolledBack"
)

// from gives the record with the origin set on each entry.
func (r record) from(origin Origin) record {
	marked := make(record, len(r))
	for i, entry := range r {
		marked[i] = new(*entry)
		// A rollback does not reach the note.
		if !entry.isResidue() && (origin == Restored || !entry.inNote) {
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
	for _, entry := range s.Entries {
		ours = append(ours, entry.Manager)
	}
	writers := managedfields.At(managedfields.Of(object), object, annotationPath)
	return len(writers) > 0 && !slices.ContainsFunc(writers, func(manager managedfields.Entry) bool { return slices.Contains(ours, manager.Manager) })
}
