package kube

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
)

// plainValues are the keys and values that a request has sent and that are not secret, so that a message may quote them.
type plainValues struct{ sets.Set[string] }

// contentless is what the server quotes for a field that is not set, and what a CEL rule quotes in place of its value.
var contentless = []string{"", "0", "false", "null", "object", "array", "string", "integer", "number", "boolean"}

func plainValuesOf(request Request, secrets []string) plainValues {
	var body any
	_ = json.Unmarshal(request.Body, &body) // What does not decode has nothing to show.
	sent := appendKeys(slices.Clone(contentless), body)
	if request.about.IsSecret() {
		// Under any other field, the content may only be misplaced.
		fields, _ := body.(map[string]any)
		body = []any{fields["metadata"], fields["type"]}
	}
	plain := sets.New[string]()
	for _, value := range AppendScalars(sent, body) {
		if !slices.ContainsFunc(secrets, func(secret string) bool { return reveals(value, secret) }) {
			plain.Insert(value, canonicalQuantity(value))
		}
	}
	return plainValues{plain}
}

// reveals reports whether a value is the secret, or is text with the secret in it.
func reveals(value, secret string) bool {
	isLong := len(secret) >= minRedactedLength
	return value == secret || isLong && strings.Contains(value, secret)
}

// canonicalQuantity gives a quantity as the server quotes it, such as 2Gi for 2048Mi, and any other text as it is.
func canonicalQuantity(text string) string {
	// A large exponent, as in a hash such as 1e9999999, would take long to work out.
	if !simpleQuantity.MatchString(text) {
		return text
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return text
	}
	return quantity.String()
}

func appendKeys(keys []string, value any) []string {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			keys = appendKeys(keys, entry)
		}
	case map[string]any:
		keys = slices.AppendSeq(keys, maps.Keys(value))
		for _, child := range value {
			keys = appendKeys(keys, child)
		}
	}
	return keys
}

var (
	simpleQuantity = regexp.MustCompile(`^-?[\d.]{1,20}[a-zA-Z]{0,2}$`)
	// Go syntax, such as v1.LabelSelector{MatchLabels:map[string]string{"app":"web"}}, has its content only in literals.
	goComposite = regexp.MustCompile(`^&?[\w.*\[\]]+\{.*\}$`)
	goLiteral   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\b\d[\w.]*|\b(?:true|false)\b`)
)

// cover reports whether all the content of a quotation is plain.
func (p plainValues) cover(quotation string) bool {
	var decoded any
	switch {
	case json.Unmarshal([]byte(quotation), &decoded) == nil:
		return p.HasAll(AppendScalars(nil, decoded)...)
	case goComposite.MatchString(quotation):
		return !slices.ContainsFunc(goLiteral.FindAllString(quotation, -1), func(literal string) bool { return !p.hasLiteral(literal) })
	case strings.HasPrefix(quotation, "&{"):
		return p.Has(strings.TrimSuffix(quotation[2:], "}"))
	}
	return p.hasLiteral(quotation)
}

func (p plainValues) hasLiteral(literal string) bool {
	if !strings.HasPrefix(literal, `"`) {
		return p.Has(literal)
	}
	text, err := strconv.Unquote(literal)
	return err == nil && p.Has(text)
}
