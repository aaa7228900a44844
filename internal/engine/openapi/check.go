package openapi

import (
	"fmt"
	"maps"
	"math"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// These values may be numbers or strings, although some servers publish them as strings. A quantity is known only by the
// name of its definition.
const (
	intOrStringFormat  = "int-or-string"
	quantityFormat     = "quantity"
	quantityDefinition = "io.k8s.apimachinery.pkg.api.resource.Quantity"
)

// Check finds a field, or a type of value, that the server would refuse in the value at path. With no path, the value is
// a whole object. source names where it comes from, such as "the patch". The errors quote no value.
func (s *Schema) Check(path objectpath.Path, value any, source string) error {
	// Server-side apply takes unknown fields at any depth below one that preserves them.
	isOpen := false
	for i, step := range path {
		parent := s.resolve(s.At(path[:i]))
		isOpen = isOpen || parent.Open
		closed := len(parent.Properties) > 0 && !isOpen && parent.Additional.Node == nil
		if step.Kind == objectpath.FieldStep && closed && parent.Properties[step.Name] == nil {
			return fmt.Errorf("unknown field %q", path[:i+1].Redacted())
		}
		if step.Kind == objectpath.FieldStep && parent.Type != "" && parent.Type != "object" {
			return mistyped(path[:i], parent.Type, "object", source)
		}
		for _, name := range slices.Sorted(maps.Keys(step.Key)) {
			if err := s.checkType(path[:i+1].Field(name), step.Key[name], source); err != nil {
				return err
			}
		}
	}
	if err := s.checkType(path, value, source); err != nil {
		return err
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if err := s.Check(path.Field(name), value[name], source); err != nil {
				return err
			}
		}
	case []any:
		for _, entry := range value {
			if err := s.Check(path.Then(objectpath.Step{Kind: objectpath.EntryStep}), entry, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// alsoTakes lists the other types of value that a type accepts.
var alsoTakes = map[string][]string{
	"number":          {"integer"},
	intOrStringFormat: {"integer", "string"},
	quantityFormat:    {"integer", "number", "string"},
}

func (s *Schema) checkType(path objectpath.Path, value any, source string) error {
	wanted, given := s.resolve(s.At(path)).wantedType(), typeOf(value)
	fits := wanted == given || slices.Contains(alsoTakes[wanted], given)
	if fits || wanted == "" || given == "" {
		return nil
	}
	return mistyped(path, wanted, given, source)
}

func (n *Node) wantedType() string {
	switch {
	case n.IntOrString, n.Format == intOrStringFormat:
		return intOrStringFormat
	case n.Format == quantityFormat:
		return quantityFormat
	}
	return n.Type
}

// typeOf gives OpenAPI's name for the type of a value, and none for a null.
func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return ""
}

func mistyped(path objectpath.Path, wanted, given, source string) error {
	names := map[string]string{
		"string": "a string", "boolean": "a bool", "integer": "a whole number", "number": "a number", "array": "a list", "object": "a map",
		intOrStringFormat: "a whole number or a string", quantityFormat: "a quantity",
	}
	var remedy string
	switch {
	case wanted == "array", wanted == "object", given == "array", given == "object":
	case wanted == "string":
		remedy = "; quote it, or use tostring()"
	case given == "string":
		remedy = "; take the quotes away, and mind that tomap(), tolist() and conditionals turn mixed values into strings"
	}
	return fmt.Errorf("%s must be %s, and %s has %s%s", path.Redacted(), names[wanted], source, names[given], remedy)
}
