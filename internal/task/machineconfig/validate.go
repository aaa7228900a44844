package machineconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-farrier/internal/base/document"
)

// Validate finds what is wrong without asking Rancher, which would accept it and then fail to make machines.
func (s Spec) Validate() error {
	for _, fields := range []map[string]any{s.Fields, s.WriteOnly} {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if err := (field{s.Kind, name}).check(fields[name]); err != nil {
				return err
			}
		}
	}
	lacksEFI := s.Fields["enableSecureBoot"] == true && s.Fields["enableEfi"] != true
	if s.Kind == HarvesterKind && lacksEFI && !s.Partial {
		return errors.New("enable_secure_boot needs enable_efi")
	}
	return nil
}

func (f field) check(value any) error {
	_, isMap := value.(map[string]any)
	text, _ := value.(string)
	switch {
	case !isField(f.name):
		return fmt.Errorf("%s is no field of a node driver; the resource's other arguments set it", f.name)
	case isMap:
		return fmt.Errorf("%s must be a string, a number, a bool or a list; for JSON text, use jsonencode", f.name)
	case text != "" && f.isHarvesters(harvesterJSON) && !document.IsJSON(f.text(text)):
		return fmt.Errorf("%s must be JSON, as jsonencode gives it", f.name)
	}
	return nil
}
