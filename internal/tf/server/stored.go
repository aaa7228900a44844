package server

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Stored holds attributes in the JSON of a state file. Unlike their form on the wire, that stays readable when a later
// release changes the schema.
type Stored map[string]json.RawMessage

// StoreUnlike gives the attributes in which other differs, for Load to put back.
func (v *Values) StoreUnlike(other *Values) Stored {
	stored := Stored{}
	for _, name := range v.layout.stored {
		if v.Same(other, name) {
			continue
		}
		value := v.Get(name)
		plain := tfvalue.ToGo(value)
		if plain != nil && v.Type(name).Is(tftypes.DynamicPseudoType) {
			plain = map[string]any{"type": value.Type(), "value": plain}
		}
		encoded, err := json.Marshal(plain)
		if err != nil {
			v.call.fail(name, err)
		}
		stored[name] = encoded
	}
	return stored
}

// Load sets the stored attributes that the schema has.
func (v *Values) Load(stored Stored) {
	for name, attribute := range stored {
		if !v.Has(name) {
			continue
		}
		encoded, err := encodeStored(v.Type(name), attribute)
		if err != nil {
			v.call.fail(name, err)
		}
		v.SetEncoded(name, encoded)
	}
}

// ResolveUnknowns gives each unknown, at any depth, the value that prior has in its place, or else null. prior may be nil.
func (v *Values) ResolveUnknowns(prior *Values) {
	for _, name := range v.layout.stored {
		if v.Known(name) {
			continue
		}
		resolved, err := tftypes.Transform(v.Get(name), func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
			if value.IsKnown() {
				return value, nil
			}
			found, _, err := tftypes.WalkAttributePath(prior.Get(name), at)
			if was, ok := found.(tftypes.Value); ok && err == nil && !was.IsNull() {
				return was, nil
			}
			return tftypes.NewValue(value.Type(), nil), nil
		})
		if err != nil {
			v.call.fail(name, err)
		}
		v.Set(name, resolved)
	}
}
