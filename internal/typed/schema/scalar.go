package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-farrier/internal/base/document"
)

// toJSON converts one value. Its errors never quote the value, which may be a secret.
func (t Type) toJSON(v any) (any, error) {
	if _, ok := v.(float64); ok {
		return nil, errors.New("must be a whole number of at most 64 bits")
	}
	if seconds, ok := v.(int64); ok && t == Seconds {
		return encodeSeconds(seconds)
	}
	text, ok := v.(string)
	if !ok {
		return v, nil
	}
	switch t {
	case Decimal:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, errors.New("must be a whole number")
		}
		return n, nil
	case Octal:
		n, err := strconv.ParseUint(text, 8, 9)
		if err != nil || text[0] != '0' {
			return nil, errors.New(`must be an octal file mode from "0000" to "0777", in quotes and with its leading zero`)
		}
		return int64(n), nil
	case IntOrString:
		n, err := strconv.ParseInt(text, 10, 32)
		if err == nil {
			return n, nil
		}
	case Quantity:
		if _, err := document.ParseQuantity(text); err != nil {
			return nil, errors.New(`must be a Kubernetes quantity, such as "250m" or "1Gi"`)
		}
	case Text:
		return base64.StdEncoding.EncodeToString([]byte(text)), nil
	case Base64:
		raw, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, errors.New("must be base64")
		}
		return base64.StdEncoding.EncodeToString(raw), nil
	case YAMLObject, JSONObject:
		return t.ParseObject(text)
	}
	return text, nil
}

func (t Type) fromJSON(v any) any {
	if v == nil {
		return nil
	}
	switch t {
	case Decimal, IntOrString, Quantity:
		return fmt.Sprint(v)
	case Octal:
		return fmt.Sprintf("%04o", v)
	case Text:
		// The server has checked the base64. Terraform takes only UTF-8.
		raw, _ := base64.StdEncoding.DecodeString(fmt.Sprint(v))
		return strings.ToValidUTF8(string(raw), "\uFFFD")
	case Seconds:
		return decodeSeconds(v)
	case YAMLObject, JSONObject:
		return t.formatObject(v)
	}
	return v
}

func (t Type) zero() any {
	switch t {
	case Bool:
		return false
	case Int, Seconds:
		return int64(0)
	}
	return ""
}

// matches reports whether a JSON value is what the argument asks for, in whatever notation.
func (t Type) matches(argument, live any) bool {
	want, err := t.toJSON(argument)
	if err != nil || want == Unknown {
		return false
	}
	switch t {
	case Quantity:
		return want == live || document.SameQuantity(want, live)
	case Seconds:
		return argument == decodeSeconds(live)
	case YAMLObject, JSONObject:
		return reflect.DeepEqual(want, live)
	case Documents:
		return SameDocuments(want, live)
	}
	return want == live
}

// isUnset reports whether v is one of the ways to leave the field out.
func (f *Field) isUnset(v any) bool {
	switch {
	case v == nil:
		return true
	case f.Collection != Single || f.Type == Object || v != f.Type.zero():
		return false
	}
	// A number that is written as a string has no "".
	return f.ZeroIsUnset || slices.Contains([]Type{Decimal, Octal, IntOrString, Quantity}, f.Type)
}

// matches is Type.matches for all the values of a field that is not an Object.
func (f *Field) matches(argument, live any) bool {
	switch argument := argument.(type) {
	case []any:
		items, _ := live.([]any)
		same := func(a, b any) bool { return f.Type.matches(f.orZero(a), b) }
		if f.isUnordered() {
			return sameSet(argument, items, same)
		}
		return slices.EqualFunc(argument, items, same)
	case map[string]any:
		entries, _ := live.(map[string]any)
		return maps.EqualFunc(withoutNulls(argument), entries, f.Type.matches)
	}
	if live == nil && f.Type.isObjectText() {
		live = map[string]any{}
	}
	if live == nil {
		implied := f.DefaultIsImplied && argument == f.Default
		omittedZero := !f.Pointer && argument == f.Type.zero()
		return implied || omittedZero
	}
	return f.Type.matches(argument, live)
}

// orZero reads a null in a list as the zero value, since JSON's lists have no holes.
func (f *Field) orZero(v any) any {
	if v == nil {
		return f.Type.zero()
	}
	return v
}
