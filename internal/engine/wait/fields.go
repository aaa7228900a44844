package wait

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
)

func fieldChecks(fields map[string]string, sensitive bool) ([]check, error) {
	var checks []check
	for _, text := range slices.Sorted(maps.Keys(fields)) {
		path, err := field.Parse(text)
		if err != nil {
			return nil, err
		}
		var pattern *regexp.Regexp
		if fields[text] != "*" {
			pattern, err = regexp.Compile(fields[text])
			if err != nil {
				return nil, fmt.Errorf("the pattern for %s: %w", text, err)
			}
		}
		checks = append(checks, fieldCheck(path, pattern, sensitive))
	}
	return checks, nil
}

func fieldCheck(path field.Path, pattern *regexp.Regexp, sensitive bool) check {
	return func(object *unstructured.Unstructured) (string, error) {
		value := path.Get(object.Object)
		if value == nil {
			return fmt.Sprintf("%s is not set", path), nil
		}
		if pattern == nil {
			return "", nil
		}
		switch value.(type) {
		case map[string]any, []any:
			return "", fmt.Errorf(`%s is a map or a list, which only "*" matches; name a field inside it`, path)
		}
		text := fmt.Sprint(value)
		switch {
		case pattern.MatchString(text):
			return "", nil
		case path[0] != "status" && (sensitive || kube.RefOf(object).IsSecret()):
			return fmt.Sprintf("%s does not match", path), nil
		}
		return fmt.Sprintf("%s is %.200q, which does not match %q", path, text, pattern), nil
	}
}
