package machineconfig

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
	"terraform-provider-farrier/internal/typed/schema"
)

// How Harvester's driver reads its fields.
var (
	harvesterJSON   = []string{"diskInfo", "networkInfo", "vgpuInfo", "vmAffinity"}
	harvesterYAML   = []string{"userData", "networkData"}
	harvesterBase64 = []string{"userData", "networkData", "vmAffinity"}
)

const (
	cloudConfigHeader = "#cloud-config"
	jinjaHeader       = "## template: jinja"
)

// field is one field of one driver, which decides what its values mean.
type field struct{ kind, name string }

func (f field) isHarvesters(names []string) bool {
	return f.kind == HarvesterKind && slices.Contains(names, f.name)
}

// asStored gives a value with the type that Rancher gives a driver's flag, which for a number is a string.
func asStored(value any) any {
	switch value := value.(type) {
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = asStored(item)
		}
		return items
	}
	return value
}

// isEmpty reports whether Rancher leaves a value out of the hash that decides when machines are replaced.
func isEmpty(value any) bool {
	items, isList := value.([]any)
	if isList {
		return len(items) == 0
	}
	return value == nil || reflect.DeepEqual(value, "")
}

// meansUnset reports whether the driver does the same with the value as without it.
func (f field) meansUnset(value any) bool {
	return isEmpty(value) || reflect.DeepEqual(value, false) || f.isDefaultDiskSize(value)
}

func (f field) isDefaultDiskSize(value any) bool {
	return f.isHarvesters([]string{"diskSize"}) && reflect.DeepEqual(value, "0")
}

// text gives a string as the driver reads it.
func (f field) text(value string) string {
	decoded, err := base64.StdEncoding.DecodeString(value)
	if err == nil && f.isHarvesters(harvesterBase64) {
		return string(decoded)
	}
	return value
}

// isDocument reports whether text is read as data, so that its layout and its comments mean nothing. Those of a script or
// of a template do.
func (f field) isDocument(text string) bool {
	if strings.HasPrefix(text, jinjaHeader) || strings.HasPrefix(text, "#!") {
		return false
	}
	if f.kind == HarvesterKind {
		return f.isHarvesters(harvesterYAML) || f.isHarvesters(harvesterJSON) && document.IsJSON(text)
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	isJSONObject := strings.HasPrefix(strings.TrimSpace(text), "{") && document.IsJSON(text)
	return strings.TrimSpace(firstLine) == cloudConfigHeader || isJSONObject
}

// same reports whether two values give the same machines.
func (f field) same(a, b any) bool {
	if reflect.DeepEqual(a, b) || f.meansUnset(a) && f.meansUnset(b) {
		return true
	}
	first, isText := a.(string)
	second, isTextToo := b.(string)
	if !isText || !isTextToo {
		return false
	}
	first, second = f.text(first), f.text(second)
	// Harvester's driver writes the header itself. For any other, it is what makes the text a cloud-config.
	sameHeader := f.kind == HarvesterKind || strings.HasPrefix(first, cloudConfigHeader) == strings.HasPrefix(second, cloudConfigHeader)
	areDocuments := sameHeader && f.isDocument(first) && f.isDocument(second)
	return first == second || areDocuments && schema.SameDocuments(first, second)
}

// spell gives what to send for a value: the config's own bytes if they mean the same, and nil for nothing. live is nil
// for a new config.
func (f field) spell(value any, live map[string]any) any {
	value = asStored(value)
	if live == nil && !f.isDefaultDiskSize(value) {
		return value
	}
	if f.same(value, live[f.name]) {
		return live[f.name]
	}
	return value
}

// mergeOver lays a write-only value over its plain twin. Documents merge key by key, and anything else is replaced.
func (f field) mergeOver(plain, over any) (any, error) {
	base, isText := plain.(string)
	top, isTextToo := over.(string)
	base, top = f.text(base), f.text(top)
	isTemplate := strings.HasPrefix(base, jinjaHeader)
	isStructured := f.isDocument(base) || isTemplate
	if !isText || !isTextToo || !isStructured {
		return over, nil
	}
	baseFields, baseErr := schema.YAMLObject.ParseObject(base)
	topFields, topErr := schema.YAMLObject.ParseObject(top)
	if isTemplate || errors.Join(baseErr, topErr) != nil || strings.HasPrefix(top, jinjaHeader) {
		// The parser's message may quote the text.
		return nil, fmt.Errorf("%s has a plain and a write-only value, which can be merged only if both are YAML maps and neither is a template; "+
			"put all of it in the write-only one", f.name)
	}
	merged := mergeMaps(baseFields, topFields)
	if document.IsJSON(base) && !f.isHarvesters(harvesterYAML) {
		return document.EncodeJSON(merged)
	}
	text, err := document.EncodeYAML(merged)
	return cloudConfigHeader + "\n" + text, err
}

func mergeMaps(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		below, isMap := base[key].(map[string]any)
		above, isMapToo := value.(map[string]any)
		merged[key] = value
		if isMap && isMapToo {
			merged[key] = mergeMaps(below, above)
		}
	}
	return merged
}
