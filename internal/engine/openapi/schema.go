// Package openapi reads what the server's OpenAPI v3 document says of a kind: how its lists merge, and which fields and
// types it takes. That needs no more rights than discovery does. Unlike compiled-in types, the document knows custom
// resources and is of the server's own version.
package openapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/field"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Schema describes one kind. The zero value knows nothing, and takes anything.
type Schema struct {
	root        *Node
	definitions map[string]*Node
	// Custom says that the server would refuse a strategic patch of this kind.
	Custom bool
}

// IsPublished reports whether the server has a schema for the kind.
func (s *Schema) IsPublished() bool { return s.root != nil }

// Node describes one value.
type Node struct {
	Ref        string           `json:"$ref"`
	AllOf      []*Node          `json:"allOf"`
	Type       string           `json:"type"`
	Format     string           `json:"format"`
	Default    any              `json:"default"`
	Properties map[string]*Node `json:"properties"`
	Additional values           `json:"additionalProperties"`
	Items      *Node            `json:"items"`
	Required   []string         `json:"required"`
	OneOf      []*Node          `json:"oneOf"`
	MaxItems   *int64           `json:"maxItems"`

	Kinds       []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	Open        bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	IntOrString bool                      `json:"x-kubernetes-int-or-string"`
	Strategy    string                    `json:"x-kubernetes-patch-strategy"`
	MergeKey    string                    `json:"x-kubernetes-patch-merge-key"`
	ListType    string                    `json:"x-kubernetes-list-type"`
	ListKeys    []string                  `json:"x-kubernetes-list-map-keys"`
	Rules       []validationRule          `json:"x-kubernetes-validations"`
}

type validationRule struct {
	Rule string `json:"rule"`
}

// values is the schema of a map's values, which OpenAPI may also give as true or false.
type values struct{ *Node }

func (v *values) UnmarshalJSON(data []byte) error {
	if string(data) == "true" {
		v.Node = &Node{}
	}
	if data[0] != '{' {
		return nil
	}
	v.Node = &Node{}
	return json.Unmarshal(data, v.Node)
}

func (s *Schema) resolve(at *Node) *Node {
	isWrapper := at != nil && len(at.AllOf) == 1
	if isWrapper && at.AllOf[0] != nil && at.AllOf[0].Ref != "" {
		at = at.AllOf[0]
	}
	if at != nil && at.Ref != "" {
		at = s.definitions[strings.TrimPrefix(at.Ref, "#/components/schemas/")]
	}
	return cmp.Or(at, &Node{})
}

// At gives the schema of the value at path, which is blank where the schema does not reach.
func (s *Schema) At(path objectpath.Path) *Node {
	at := s.root
	for _, step := range path {
		switch parent := s.resolve(at); {
		case step.Kind == objectpath.FieldStep:
			at = cmp.Or(parent.Properties[step.Name], parent.Additional.Node)
		case step.InList():
			at = parent.Items
		default:
			at = nil
		}
	}
	return cmp.Or(at, &Node{})
}

// Definition is At, and follows a reference to a named type.
func (s *Schema) Definition(path objectpath.Path) *Node { return s.resolve(s.At(path)) }

// IsQuantity reports whether the server rewrites the value in its own way to spell a quantity.
func (n *Node) IsQuantity() bool { return n.Format == quantityFormat }

// Key identifies an entry of the list at path as the server will store it, with its defaults.
func (s *Schema) Key(path objectpath.Path, entry any, fields []string) map[string]any {
	key, properties := objectpath.KeyOf(entry, fields), s.resolve(s.At(path).Items).Properties
	for name, value := range key {
		field := properties[name]
		if value != nil || field == nil {
			continue
		}
		// OpenAPI gives a required field the zero value of its Go type for a default.
		_, isMap := field.Default.(map[string]any)
		isZero := isMap || field.Default == "" || field.Default == int64(0)
		if !isZero {
			key[name] = field.Default
		}
	}
	return key
}

// Immutable gives the fields that a CRD guards with the rule "self == oldSelf". It does not look into lists and maps.
// It leaves out a value that the rule may find equal in another spelling, since a change of that needs no new object.
func (s *Schema) Immutable() []field.Path { return immutableBelow(s.root, nil, false) }

func immutableBelow(at *Node, path field.Path, isGuarded bool) (paths []field.Path) {
	if at == nil {
		return nil
	}
	hasRule := len(path) > 0 && slices.ContainsFunc(at.Rules, validationRule.forbidsChange)
	isGuarded = isGuarded || hasRule
	if isGuarded && !at.hasSeveralSpellings() {
		return []field.Path{path}
	}
	for _, name := range slices.Sorted(maps.Keys(at.Properties)) {
		paths = append(paths, immutableBelow(at.Properties[name], path.Child(name), isGuarded)...)
	}
	return paths
}

// hasSeveralSpellings reports whether the value is or holds one that CEL compares by its meaning: a list whose order does
// not count, a duration or a time.
func (n *Node) hasSeveralSpellings() bool {
	switch {
	case n == nil:
		return false
	case n.ListType == "set", n.ListType == "map", n.Format == "duration", n.Format == "date-time":
		return true
	}
	children := append(slices.Collect(maps.Values(n.Properties)), n.Items, n.Additional.Node)
	return slices.ContainsFunc(children, (*Node).hasSeveralSpellings)
}

func (r validationRule) forbidsChange() bool {
	rule := strings.Join(strings.Fields(r.Rule), "")
	return rule == "self==oldSelf" || rule == "oldSelf==self"
}
