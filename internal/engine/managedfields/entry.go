// Package managedfields decodes, queries and encodes metadata.managedFields, in which the API server notes which field
// manager owns which fields of an object.
//
// An [Entry] is one manager with its fields, as a fieldpath.Set. Sets are shared, and never changed in place. A [Layout]
// is what those sets tell of how the server merges a value.
package managedfields

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// The operations by which a manager comes to own a field.
const (
	Apply  = string(metav1.ManagedFieldsOperationApply)
	Update = string(metav1.ManagedFieldsOperationUpdate)
)

// Entry is one entry of managedFields, or the part of it that concerns some path.
type Entry struct {
	Manager, Operation, APIVersion, Subresource string
	Fields                                      *fieldpath.Set

	// read and readFields are the entry as the object had it, so that one which has not changed is sent back as it came.
	read       map[string]any
	readFields *fieldpath.Set
}

var listPath = objectpath.Fields("metadata", "managedFields")

// Of gives the entries of an object. One whose fields cannot be read owns none.
func Of(object map[string]any) []Entry {
	return decodeSome(object, func(any) bool { return true })
}

// OfManager is Of for one manager, and does not decode the fields of the others.
func OfManager(object map[string]any, manager string) []Entry {
	return decodeSome(object, func(name any) bool { return name == manager })
}

func decodeSome(object map[string]any, wanted func(manager any) bool) (entries []Entry) {
	for _, item := range listPath.List(object) {
		entry, _ := item.(map[string]any)
		if len(entry) > 0 && wanted(entry["manager"]) {
			entries = append(entries, decode(entry))
		}
	}
	return entries
}

// With gives object with these entries in place of its own. It shares all else with object, which it does not change.
func With(object map[string]any, entries []Entry) map[string]any {
	var list []any
	for _, entry := range entries {
		list = append(list, entry.encode())
	}
	if len(list) == 0 {
		// The server takes an empty list for "no change", and this for "none".
		list = []any{map[string]any{}}
	}
	return listPath.With(object, list)
}

func decode(entry map[string]any) Entry {
	text := func(name string) string {
		value, _ := entry[name].(string)
		return value
	}
	fields := decodeFields(entry["fieldsV1"])
	return Entry{
		Manager: text("manager"), Operation: text("operation"), APIVersion: text("apiVersion"), Subresource: text("subresource"),
		Fields: fields, read: entry, readFields: fields,
	}
}

func (e Entry) encode() map[string]any {
	entry := map[string]any{"fieldsType": "FieldsV1"}
	maps.Copy(entry, e.read)
	for name, value := range map[string]string{"manager": e.Manager, "operation": e.Operation, "apiVersion": e.APIVersion, "subresource": e.Subresource} {
		if value != "" {
			entry[name] = value
		}
	}
	if e.read == nil || !e.Fields.Equals(e.readFields) {
		entry["fieldsV1"] = encodeFields(e.Fields)
	}
	return entry
}

func decodeFields(fieldsV1 any) *fieldpath.Set {
	encoded, _ := json.Marshal(fieldsV1) // It was decoded from JSON.
	fields := fieldpath.NewSet()
	if fields.FromJSON(bytes.NewReader(encoded)) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

func encodeFields(fields *fieldpath.Set) (fieldsV1 map[string]any) {
	// Neither can fail, since a set holds only what JSON can.
	encoded, _ := fields.ToJSON()
	_ = json.Unmarshal(encoded, &fieldsV1)
	return fieldsV1
}

// storedEntry is an entry as Farrier's record holds it.
type storedEntry struct {
	Manager     string         `json:"manager"`
	Operation   string         `json:"operation"`
	APIVersion  string         `json:"apiVersion"`
	Subresource string         `json:"subresource,omitempty"`
	Fields      map[string]any `json:"fields"`
}

// MarshalJSON writes the entry as the record holds it.
func (e Entry) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedEntry{e.Manager, e.Operation, e.APIVersion, e.Subresource, encodeFields(e.Fields)})
}

func (e *Entry) UnmarshalJSON(data []byte) error {
	var s storedEntry
	err := json.Unmarshal(data, &s)
	*e = Entry{Manager: s.Manager, Operation: s.Operation, APIVersion: s.APIVersion, Subresource: s.Subresource, Fields: decodeFields(s.Fields)}
	return err
}

func (e Entry) WithFields(fields *fieldpath.Set) Entry {
	e.Fields = fields
	return e
}

// IsApplyBy reports whether the entry is the manager's server-side apply of the object itself.
func (e Entry) IsApplyBy(manager string) bool {
	return e.Manager == manager && e.Operation == Apply && e.Subresource == ""
}

// SameManager follows the API server, which keeps one entry for an applier but one for each version of an updater.
func (e Entry) SameManager(other Entry) bool {
	sameVersion := e.Operation == Apply || e.APIVersion == other.APIVersion
	sameWriter := e.Manager == other.Manager && e.Operation == other.Operation
	return sameWriter && sameVersion && e.Subresource == other.Subresource
}

// Merge gives entries with the fields of each of added in its manager's entry, which is appended if there is none.
func Merge(entries []Entry, added ...Entry) []Entry {
	entries = slices.Clone(entries)
	for _, entry := range added {
		i := slices.IndexFunc(entries, entry.SameManager)
		if i < 0 {
			entries = append(entries, entry)
		} else {
			entries[i].Fields = entries[i].Fields.Union(entry.Fields)
		}
	}
	return entries
}
