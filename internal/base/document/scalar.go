package document

import (
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// oldBooleans are the words that YAML 1.1, and so kubectl, reads as booleans and the YAML 1.2 parser does not.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

var longInteger = regexp.MustCompile(`^[-+]?[0-9_]{19,}$`)

func scalar(node *yaml.Node) (any, error) {
	tag := node.ShortTag()
	if truth, ok := oldBooleans[node.Value]; ok && (node.Style == 0 || tag == "!!bool") {
		return truth, nil
	}
	switch tag {
	case "!!str", "!!timestamp", "!!merge":
		return node.Value, nil
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return nil, errors.New("a value has a YAML tag that Kubernetes does not know; a value that starts with ! needs quotes")
	}

	var value any
	if node.Decode(&value) != nil {
		return nil, errors.New("a value is not a valid " + tag)
	}
	switch value := value.(type) {
	case int:
		return int64(value), nil
	case uint64:
		return nil, errBigInteger
	case float64:
		// The parser rounds an integer that overflows to a float.
		if longInteger.MatchString(node.Value) {
			return nil, errBigInteger
		}
		return normalizeFloat(value)
	case string:
		if !utf8.ValidString(value) {
			return nil, errors.New("a !!binary value is not text; remove the tag to keep it in base64")
		}
	}
	return value, nil
}

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{3,}$`)

// ParseQuantity is resource.ParseQuantity, but refuses an exponent over 999, for which that would compute every digit.
func ParseQuantity(text string) (resource.Quantity, error) {
	if hugeExponent.MatchString(text) {
		return resource.Quantity{}, errors.New("the exponent is too large")
	}
	return resource.ParseQuantity(text)
}

// SameQuantity reports whether two values, as text or as numbers, are the same quantity.
func SameQuantity(a, b any) bool {
	first, errFirst := ParseQuantity(fmt.Sprint(a))
	second, errSecond := ParseQuantity(fmt.Sprint(b))
	return errFirst == nil && errSecond == nil && first.Equal(second)
}
