package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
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
	// A slice in Go syntax starts as an empty JSON list does.
	goSlice = regexp.MustCompile(`^\[\][\w*\[]`)
	// These are the other places where the server's decoders and field manager quote content, which is the second group.
	quotations = []*regexp.Regexp{
		regexp.MustCompile(`(?m)(, got )(&?(?:value\.|\{).*)$`),
		regexp.MustCompile(`(\[=)("(?:[^"\\]|\\.)*")`),
		regexp.MustCompile(`(cannot unmarshal number )([-+.\deE]+)`),
		regexp.MustCompile(`(invalid character )('(?:\\'|.+?)'(?: in literal \w+ \(expecting '.'\))?)`),
		regexp.MustCompile(`(?s)(\bmap: )(map\[.*\])`),
		regexp.MustCompile(`(?s)(\n)((?:@@ |  +&?core\.\w+\{).*)`),
	}
)

// redaction takes out of the server's messages about one request whatever may be secret.
type redaction struct {
	secrets []string
	plain   plainValues
}

// redaction is for the reply to the request. more are secrets that only the reply has shown.
func (r Request) redaction(more ...string) redaction {
	secrets := slices.Concat(r.Sensitive, more)
	return redaction{secrets, plainValuesOf(r, secrets)}
}

func (r redaction) status(status metav1.Status) metav1.Status {
	status.Message = r.message(status.Message)
	if status.Details != nil {
		for i := range status.Details.Causes {
			cause := &status.Details.Causes[i]
			message, field := r.message(cause.Message), RedactValues(cause.Field, r.secrets)
			if cause.Type == metav1.CauseTypeFieldManagerConflict {
				cause.Message = fmt.Sprintf("%s (%s)", strings.TrimPrefix(field, "."), message)
			} else {
				cause.Message, cause.Field = message, field
			}
		}
	}
	return status
}

// message keeps quoted content only if the request itself gave it as an ordinary value. Redacting the known secrets is not
// enough: a refused patch is quoted with the whole object, which may hold those of other writers.
func (r redaction) message(message string) string {
	var kept strings.Builder
	for {
		at := quotedValue.FindStringIndex(message)
		if at == nil {
			break
		}
		end := at[1] + valueLength(message[at[1]:])
		kept.WriteString(message[:at[1]] + r.quotation(message[at[1]:end]))
		message = message[end:]
	}
	message = kept.String() + message
	for _, quotation := range quotations {
		message = quotation.ReplaceAllStringFunc(message, func(match string) string {
			groups := quotation.FindStringSubmatch(match)
			return groups[1] + r.quotation(groups[2])
		})
	}
	return RedactValues(message, r.secrets)
}

func (r redaction) quotation(text string) string {
	if r.plain.cover(text) {
		return text
	}
	return redacted
}

// valueLength measures the value at the start of text: a Go string, JSON since Kubernetes 1.34, or Go syntax before.
func valueLength(text string) int {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		return len(quoted)
	}
	var value json.RawMessage
	startsAsJSON := json.NewDecoder(strings.NewReader(text)).Decode(&value) == nil
	if startsAsJSON && !goSlice.MatchString(text) {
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

// RedactValues replaces known values, plain or encoded. It covers what no pattern can: a webhook or a CEL rule that
// words its own message.
func RedactValues(message string, secrets []string) string {
	var forms []string
	for _, secret := range secrets {
		if secret == "true" || secret == "false" {
			continue // The gap would give it away.
		}
		forms = append(forms, encodings(secret)...)
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			forms = append(forms, encodings(string(decoded))...)
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		message = strings.ReplaceAll(message, form, redacted)
	}
	return message
}

// encodings lists the forms in which a message may repeat a secret. A short one is recognised only between quotes or
// in base64.
func encodings(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted, inBase64 := strconv.Quote(secret), base64.StdEncoding.EncodeToString([]byte(secret))
	trimmed := strings.TrimSpace(secret)
	if len(trimmed) < minRedactedLength {
		return []string{quoted, inBase64}
	}
	inJSON, _ := json.Marshal(secret) // Strings always encode.
	return []string{
		secret, trimmed, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(secret),
		inBase64, base64.RawURLEncoding.EncodeToString([]byte(secret)), hex.EncodeToString([]byte(secret)),
	}
}

// secretValues lists the content of a Secret, which is redacted whether or not the caller asks.
func secretValues(secret map[string]any) []string {
	return AppendScalars(AppendScalars(nil, secret["data"]), secret["stringData"])
}

// AppendScalars appends the text of every string, number and boolean in a decoded JSON value, to build a Sensitive list.
func AppendScalars(all []string, value any) []string {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, entry := range value {
			all = AppendScalars(all, entry)
		}
	case map[string]any:
		for _, child := range value {
			all = AppendScalars(all, child)
		}
	default:
		all = append(all, fmt.Sprint(value))
	}
	return all
}
