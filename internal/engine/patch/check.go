package patch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// explain puts what the schema says in place of a decoding error, which names a Go type and no key or list entry.
func (j *job) explain(ctx context.Context, refusal error) error {
	if slices.ContainsFunc(kube.Causes(refusal), func(cause metav1.StatusCause) bool { return cause.Field == "patch" }) {
		return cmp.Or(j.checkFields(ctx, j.wants), refusal)
	}
	return refusal
}

// nullsOfAbsentFields gives the nulls for fields that are not there. They may be misspelt, and no dry run would tell.
func (j *job) nullsOfAbsentFields() []want {
	if j.storedAsSent() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.wants), func(w want) bool {
		return w.Op != record.Absent || w.Path.Exists(j.ledger.Object())
	})
}

// checkFields checks wants against the server's schema, if that can be had. Any user may read it.
func (j *job) checkFields(ctx context.Context, wants []want) error {
	if len(wants) == 0 {
		return nil
	}
	known, _ := j.engine.schema(ctx, j.client, j.spec.Target)
	for _, w := range wants {
		removesField := w.Op == record.Absent && w.Path.Exists(j.ledger.Object())
		if known == nil || removesField {
			continue
		}
		if err := known.check(w.Path, w.Value); err != nil {
			return j.failed(err)
		}
	}
	return nil
}

// check finds a field, or a type of value, that the server would refuse. Its errors quote no value.
func (s *schema) check(path objectpath.Path, value any) error {
	for i, step := range path {
		parent := s.resolve(s.at(path[:i]))
		closed := len(parent.Properties) > 0 && !parent.Open && parent.Additional.schemaNode == nil
		if step.Kind == objectpath.FieldStep && closed && parent.Properties[step.Name] == nil {
			return fmt.Errorf("unknown field %q", path[:i+1].Redacted())
		}
		if step.Kind == objectpath.FieldStep && parent.Type != "" && parent.Type != "object" {
			return mistyped(path[:i], parent.Type, "object")
		}
		for _, name := range slices.Sorted(maps.Keys(step.Key)) {
			if err := s.checkType(path[:i+1].Field(name), step.Key[name]); err != nil {
				return err
			}
		}
	}
	if err := s.checkType(path, value); err != nil {
		return err
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if err := s.check(path.Field(name), value[name]); err != nil {
				return err
			}
		}
	case []any:
		for _, entry := range value {
			if err := s.check(path.Then(objectpath.Step{Kind: objectpath.EntryStep}), entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *schema) checkType(path objectpath.Path, value any) error {
	wanted, given := s.resolve(s.at(path)).Type, typeOf(value)
	fits := wanted == given || wanted == "number" && given == "integer"
	if fits || wanted == "" || given == "" {
		return nil
	}
	return mistyped(path, wanted, given)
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

func mistyped(path objectpath.Path, wanted, given string) error {
	names := map[string]string{
		"string": "a string", "boolean": "a bool", "integer": "a whole number", "number": "a number", "array": "a list", "object": "a map",
	}
	var remedy string
	switch {
	case wanted == "array", wanted == "object", given == "array", given == "object":
	case wanted == "string":
		remedy = "; quote it, or use tostring()"
	case given == "string":
		remedy = "; take the quotes away, and mind that tomap(), tolist() and conditionals turn mixed values into strings"
	}
	return fmt.Errorf("%s must be %s, and the patch has %s%s", path.Redacted(), names[wanted], names[given], remedy)
}
