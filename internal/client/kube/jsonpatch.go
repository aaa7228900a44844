package kube

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// operation is one step of a JSON patch. To the API server, a test for null is also met by an absent field.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

type jsonPatch []operation

const managedFieldsPointer = "/metadata/managedFields"

// EscapeToken escapes a key for a JSON pointer (RFC 6901).
var EscapeToken = strings.NewReplacer("~", "~0", "/", "~1").Replace

// testedPatch is the change as a JSON patch that first tests its preconditions and each value that it overwrites.
func (c Change) testedPatch() jsonPatch {
	patch := jsonPatch{{"test", "/metadata/uid", c.From.GetUID()}}
	for _, keys := range c.Preconditions {
		patch.testField(c.From.Object, keys)
	}
	patch.change("", c.From.Object, c.To)
	return patch
}

// testField tests the value at keys. If a parent is missing, it tests that the parent is still missing.
func (p *jsonPatch) testField(object map[string]any, keys []string) {
	var value any = object
	pointer := ""
	for _, key := range keys {
		fields, isMap := value.(map[string]any)
		if !isMap {
			break
		}
		value, pointer = fields[key], pointer+"/"+EscapeToken(key)
	}
	if !slices.ContainsFunc(*p, func(o operation) bool { return o.Path == pointer }) {
		*p = append(*p, operation{"test", pointer, value})
	}
}

func (p *jsonPatch) change(pointer string, from, to any) {
	fromFields, fromIsMap := from.(map[string]any)
	toFields, toIsMap := to.(map[string]any)
	switch {
	case fromIsMap && toIsMap:
		for _, name := range sets.List(sets.KeySet(fromFields).Union(sets.KeySet(toFields))) {
			p.change(pointer+"/"+EscapeToken(name), fromFields[name], toFields[name])
		}
	case reflect.DeepEqual(from, to):
	case to == nil:
		*p = append(*p, operation{"test", pointer, from}, operation{"remove", pointer, nil})
	case pointer == managedFieldsPointer && from != nil:
		before, _ := from.([]any)
		after, _ := to.([]any)
		p.changeManagers(before, after)
	default:
		*p = append(*p, operation{"test", pointer, from}, operation{"add", pointer, to})
	}
}

// managerKeys identify an entry of managedFields.
var managerKeys = []string{"manager", "operation", "apiVersion", "subresource"}

// changeManagers patches managedFields entry by entry. A test of the whole list would fail, since anyone's write
// changes the time in one entry.
func (p *jsonPatch) changeManagers(from, to []any) {
	added := slices.Clone(to)
	// Backwards, so that a removal moves no entry that is still to come.
	for i, entry := range slices.Backward(from) {
		var next any
		if at := slices.IndexFunc(added, func(other any) bool { return sameManager(entry, other) }); at >= 0 {
			next = added[at]
			added = slices.Delete(added, at, at+1)
		}
		if reflect.DeepEqual(entry, next) {
			continue
		}
		pointer := managedFieldsPointer + "/" + strconv.Itoa(i)
		fields, _ := entry.(map[string]any)
		for _, key := range managerKeys {
			*p = append(*p, operation{"test", pointer + "/" + key, fields[key]})
		}
		p.change(pointer, entry, next)
	}
	for _, entry := range added {
		*p = append(*p, operation{"add", managedFieldsPointer + "/-", entry})
	}
}

func sameManager(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	return !slices.ContainsFunc(managerKeys, func(key string) bool { return first[key] != second[key] })
}
