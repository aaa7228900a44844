package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-farrier/internal/base/document"
)

// toJSON converts one value. Its errors never quote the value, which may be a secret.
func (form Type) toJSON(v any) (any, error) {
	if _, fraction := v.(float64); fraction {
		return nil, errors.New("must be a whole number of at most 64 bits")
	}
	text, ok := v.(string)
	if !ok {
		return v, nil
	}
	switch form {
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
		if n, err := strconv.ParseInt(text, 10, 32); err == nil {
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
	}
	return text, nil
}

func (form Type) fromJSON(v any) any {
	if v == nil {
		return nil
	}
	switch form {
	case Decimal, IntOrString, Quantity:
		return fmt.Sprint(v)
	case Octal:
		return fmt.Sprintf("%04o", v)
	case Text:
		// The server has checked the base64. Terraform takes only UTF-8.
		raw, _ := base64.StdEncoding.DecodeString(fmt.Sprint(v))
		return strings.ToValidUTF8(string(raw), "\uFFFD")
	}
	return v
}

func (form Type) zero() any {
	switch form {
	case Bool:
		return false
	case Int:
		return int64(0)
	}
	return ""
}

// holds reports whether a JSON value is what the argument asks for, however either is spelt.
func (form Type) holds(argument, live any) bool {
	want, err := form.toJSON(argument)
	if err != nil || want == Unknown {
		return false
	}
	if want == live || form != Quantity {
		return want == live
	}
	a, errA := document.ParseQuantity(fmt.Sprint(want))
	b, errB := document.ParseQuantity(fmt.Sprint(live))
	return errA == nil && errB == nil && a.Cmp(b) == 0
}

// unset reports whether v is one of the ways to leave the field out.
func (f *Field) unset(v any) bool {
	switch {
	case v == nil:
		return true
	case f.Collection != Single || f.Type == Object || v != f.Type.zero():
		return false
	}
	return f.ZeroIsUnset || f.Type == Decimal || f.Type == Octal || f.Type == IntOrString || f.Type == Quantity
}

// holds is Form.holds for all the values of a field that is not an Object.
func (f *Field) holds(argument, live any) bool {
	switch argument := argument.(type) {
	case []any:
		items, _ := live.([]any)
		same := func(a, b any) bool { return f.Type.holds(f.orZero(a), b) }
		if f.Collection == Set {
			return within(argument, items, same) && within(items, argument, func(b, a any) bool { return same(a, b) })
		}
		return slices.EqualFunc(argument, items, same)
	case map[string]any:
		entries, _ := live.(map[string]any)
		return maps.EqualFunc(withoutNulls(argument), entries, f.Type.holds)
	}
	if live == nil {
		return f.DefaultIsImplied && argument == f.Default || !f.Pointer && argument == f.Type.zero()
	}
	return f.Type.holds(argument, live)
}

// orZero reads a null in a list as the zero value, since JSON's lists have no holes.
func (f *Field) orZero(v any) any {
	if v == nil {
		return f.Type.zero()
	}
	return v
}
