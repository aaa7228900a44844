package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	redacted = "(hidden)"
	// Replacing a shorter value would garble the message, and the gaps would give the value away.
	minRedactedLength = 4
)

var (
	// Validation quotes a value after these words. In a patch's decoding error that value is the whole object.
	quotedValue = regexp.MustCompile(`(?:Invalid|Unsupported|Duplicate) value: |Not found: `)
	// These are the other places where the server's decoders and field manager quote content.
	quotations = []*regexp.Regexp{
		regexp.MustCompile(`(?m)(, got )&?(?:value\.|\{).*$`),
		regexp.MustCompile(`(\[=)"(?:[^"\\]|\\.)*"`),
		regexp.MustCompile(`(cannot unmarshal number )[-+.\deE]+`),
		regexp.MustCompile(`(invalid character )'(?:\\'|.+?)'(?: in literal \w+ \(expecting '.'\))?`),
		regexp.MustCompile(`(?s)(\bmap: )map\[.*\]`),
		regexp.MustCompile(`(?s)(\n)(?:@@ |  +&?core\.\w+\{).*`),
	}
)

// redactStatus removes all quoted content from a Status. Redacting our own values is not enough: a refused patch is
// quoted with the whole object, which may hold other writers' keys of a Secret.
func redactStatus(status metav1.Status, secrets []string) metav1.Status {
	status.Message = redactValues(redactQuotedValues(status.Message), secrets)
	if status.Details != nil {
		for i := range status.Details.Causes {
			cause := &status.Details.Causes[i]
			cause.Message, cause.Field = redactValues(redactQuotedValues(cause.Message), secrets), redactValues(cause.Field, secrets)
		}
	}
	return status
}

func redactQuotedValues(message string) string {
	var kept strings.Builder
	for {
		at := quotedValue.FindStringIndex(message)
		if at == nil {
			break
		}
		kept.WriteString(message[:at[1]] + redacted)
		message = message[at[1]+valueLength(message[at[1]:]):]
	}
	message = kept.String() + message
	for _, quotation := range quotations {
		message = quotation.ReplaceAllString(message, "${1}"+redacted)
	}
	return message
}

// valueLength measures the value at the start of text: a Go string, JSON since Kubernetes 1.34, or Go syntax before.
func valueLength(text string) int {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		return len(quoted)
	}
	var value json.RawMessage
	if json.NewDecoder(strings.NewReader(text)).Decode(&value) == nil {
		return len(value)
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if quoted, err := strconv.QuotedPrefix(text[i:]); err == nil {
				i += len(quoted) - 1
			}
		case '{', '[', '(':
			depth++
		case '}', ']', ')':
			depth--
		case ':', ',':
			if depth <= 0 {
				return i
			}
		}
	}
	return len(text)
}

// redactValues replaces known values, plain or encoded. It covers what no pattern can: a webhook or a CEL rule that
// words its own message.
func redactValues(message string, secrets []string) string {
	var forms []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret)))
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			forms = append(forms, string(decoded))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		if len(form) >= minRedactedLength {
			message = strings.ReplaceAll(message, form, redacted)
		}
	}
	return message
}

// secretValues lists the content of a Secret, which is redacted whether or not the caller asks.
func secretValues(secret map[string]any) []string {
	return AppendStrings(AppendStrings(nil, secret["data"]), secret["stringData"])
}

// AppendStrings appends every string in a decoded JSON value, to build a Sensitive list.
func AppendStrings(all []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(all, value)
	case []any:
		for _, entry := range value {
			all = AppendStrings(all, entry)
		}
	case map[string]any:
		for _, child := range value {
			all = AppendStrings(all, child)
		}
	}
	return all
}
