package machineconfig

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/engine/redact"
)

// masked gives a live value as a state may have it. A list stays one, since the argument may be typed.
func (f field) masked(value any) any {
	_, isFlag := value.(bool)
	_, isList := value.([]any)
	switch {
	case isFlag, isEmpty(value), !redact.IsSecretDriverField(f.name):
		return value
	case isList:
		return []any{redact.NotShown}
	}
	return redact.NotShown
}

// notShown names the plain fields that have what masked gives in place of a value.
func (s Spec) notShown() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Fields)), func(name string) bool {
		isMasked := s.Fields[name] == redact.NotShown || reflect.DeepEqual(s.Fields[name], []any{redact.NotShown})
		return !isMasked || !redact.IsSecretDriverField(name)
	})
}

// plainFields gives Fields with the live values of those that are not shown. live is nil for a new config.
func (s Spec) plainFields(live map[string]any) (map[string]any, error) {
	fields := maps.Clone(s.Fields)
	for _, name := range s.notShown() {
		if live == nil {
			return nil, fmt.Errorf("the machine config %q cannot be created, because %s holds %q in place of a value; give the value",
				s.GenerateName, name, redact.NotShown)
		}
		fields[name] = live[name]
	}
	return fields, nil
}

// asReplacement takes what is not shown for unknown. Terraform plans the create of a replacement without ignore_changes.
func (s Spec) asReplacement() Spec {
	names := s.notShown()
	s.Fields, s.Unknown = maps.Clone(s.Fields), slices.Concat(s.Unknown, names)
	for _, name := range names {
		delete(s.Fields, name)
	}
	return s
}
