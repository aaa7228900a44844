// Package path leads to a value in a Kubernetes object, also inside a document that a string holds. It knows a
// list entry by its identity, never by its position.
package path

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// StepKind says how a step goes down from a value.
type StepKind int

const (
	// FieldStep goes to a field of a map.
	FieldStep StepKind = iota
	// KeyStep goes to the list entry whose identifying fields have given values.
	KeyStep
	// EntryStep goes to the list entry that equals a given value. It ends a path.
	EntryStep
	// TextStep goes into the YAML or JSON document that a string holds.
	TextStep
)

// Step is one step of a path. A list entry is known by what it is, never by where it is.
type Step struct {
	Kind StepKind
	// Name is a FieldStep's field.
	Name string
	// Key holds a KeyStep's identifying fields. A nil value matches a field that is absent or has its default.
	Key map[string]any
	// Entry is an EntryStep's value.
	Entry any
	// Skip is how many matching entries come before the one meant.
	Skip int
	// Base64 says that a TextStep's string is encoded, as in a Secret.
	Base64 bool
	// Original is a TextStep's string as it once was, while an Editor undoes changes to it. It is never stored.
	Original string
}

// Path leads from the top of an object to a value in it.
type Path []Step

// Fields is the path through the named fields.
func Fields(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Name = name
	}
	return path
}

// Then gives a longer path, and leaves p as it is.
func (p Path) Then(step Step) Path { return append(slices.Clip(p), step) }

func (p Path) Field(name string) Path { return p.Then(Step{Name: name}) }

// Key leads on to the list entry that key identifies.
func (p Path) Key(key map[string]any) Path { return p.Then(Step{Kind: KeyStep, Key: key}) }

func (p Path) Parent() Path { return p[:len(p)-1] }

// Last gives the zero Step for an empty path.
func (p Path) Last() Step {
	if len(p) == 0 {
		return Step{}
	}
	return p[len(p)-1]
}

// KeyOf picks an entry's identifying fields.
func KeyOf(entry any, names []string) map[string]any {
	fields, _ := entry.(map[string]any)
	key := make(map[string]any, len(names))
	for _, name := range names {
		key[name] = fields[name]
	}
	return key
}

// Contains reports whether other is p or leads through it.
func (p Path) Contains(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], Step.equal)
}

func (p Path) Equal(other Path) bool { return len(p) == len(other) && p.Contains(other) }

// Overlaps reports whether one path contains the other.
func (p Path) Overlaps(other Path) bool { return p.Contains(other) || other.Contains(p) }

// EndsInKey reports whether the path ends at a list entry that the named field helps to identify.
func (p Path) EndsInKey(name string) bool {
	_, found := p.Last().Key[name]
	return found
}

func (s Step) equal(other Step) bool {
	if s.Kind != other.Kind || s.Name != other.Name || s.Skip != other.Skip {
		return false
	}
	return !s.InList() || maps.EqualFunc(s.Key, other.Key, identical) && identical(s.Entry, other.Entry)
}

// identical spares reflection for the strings that most identities are, since each claim on a list is compared with every entry.
func identical(a, b any) bool {
	if text, isText := a.(string); isText {
		return text == b
	}
	return reflect.DeepEqual(a, b)
}

// Label gives the field that the step goes to, or the name of its list entry, or "".
func (s Step) Label() string { return cmp.Or(s.Name, NameOf(s.Key)) }

func (s Step) InList() bool { return s.Kind == KeyStep || s.Kind == EntryStep }

func (s Step) InText() bool { return s.Kind == TextStep }

// String gives the path as in spec.containers[name=app].image.
func (p Path) String() string { return p.Format(false) }

// Redacted is String without the values that identify list entries, names excepted.
func (p Path) Redacted() string { return p.Format(true) }

// Format is Redacted for a path that leads to a secret, and String for any other.
func (p Path) Format(secret bool) string {
	var text strings.Builder
	for _, step := range p {
		switch {
		case step.Kind == FieldStep && text.Len() > 0:
			text.WriteString("." + step.Name)
		case step.Kind == FieldStep:
			text.WriteString(step.Name)
		case step.InList():
			text.WriteString("[" + step.identity(secret) + "]")
		}
	}
	return text.String()
}

func (s Step) identity(secret bool) string {
	fields, isMap := s.Key, true
	if s.Kind == EntryStep {
		fields, isMap = s.Entry.(map[string]any)
	}
	var parts []string
	if !isMap && !secret {
		parts = append(parts, show(s.Entry))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] != nil && (!secret || name == "name") {
			parts = append(parts, name+"="+show(fields[name]))
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "...")
	}
	if s.Skip > 0 {
		parts = append(parts, "#"+strconv.Itoa(s.Skip+1))
	}
	return strings.Join(parts, ",")
}

func show(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // Plain values always encode.
	return string(encoded)
}

// storedStep is any step but a field, which is stored as its bare name.
type storedStep struct {
	Key   map[string]any `json:"key,omitempty"`
	Entry []any          `json:"entry,omitempty"`
	Skip  int            `json:"skip,omitempty"`
	Text  string         `json:"text,omitempty"`
}

// MarshalJSON writes the step as the record holds it.
func (s Step) MarshalJSON() ([]byte, error) {
	switch {
	case s.Kind == FieldStep:
		return json.Marshal(s.Name)
	case s.Kind == KeyStep:
		return json.Marshal(storedStep{Key: s.Key, Skip: s.Skip})
	case s.Kind == EntryStep:
		return json.Marshal(storedStep{Entry: []any{s.Entry}, Skip: s.Skip})
	case s.Base64:
		return json.Marshal(storedStep{Text: "base64"})
	}
	return json.Marshal(storedStep{Text: "plain"})
}

func (s *Step) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Name)
	}
	var stored storedStep
	if err := kjson.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("reading a step: %w", err)
	}
	switch {
	case len(stored.Key) > 0:
		*s = Step{Kind: KeyStep, Key: stored.Key, Skip: stored.Skip}
	case len(stored.Entry) == 1:
		*s = Step{Kind: EntryStep, Entry: stored.Entry[0], Skip: stored.Skip}
	case stored.Text != "":
		*s = Step{Kind: TextStep, Base64: stored.Text == "base64"}
	default:
		return errors.New("a step leads nowhere")
	}
	return nil
}
