package wait

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (c Condition) check(object *unstructured.Unstructured) (string, error) {
	found, want := conditionOf(object, c.Type), cmp.Or(c.Status, "True")
	if found == nil {
		return fmt.Sprintf("it has no condition %s", c.Type), nil
	}
	if seen, ok := found["observedGeneration"].(int64); ok && seen < object.GetGeneration() {
		return fmt.Sprintf("the condition %s describes an earlier generation", c.Type), nil
	}
	if got := fmt.Sprint(found["status"]); !strings.EqualFold(got, want) {
		return fmt.Sprintf("the condition %s is %s, not %s%s", c.Type, got, want, explanation(found)), nil
	}
	return "", nil
}

// conditionOf ignores case, as kubectl wait does.
func conditionOf(object *unstructured.Unstructured, conditionType string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	conditions, _ := value.([]any)
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		if name, _ := condition["type"].(string); strings.EqualFold(name, conditionType) {
			return condition
		}
	}
	return nil
}

func explanation(condition map[string]any) string {
	reason, _ := condition["reason"].(string)
	message, _ := condition["message"].(string)
	if text := strings.Trim(reason+": "+message, ": "); text != "" {
		return " (" + text + ")"
	}
	return ""
}

// isReady goes on waiting when kstatus says Failed, since a crash loop may end once another resource of the run exists.
// Only a failed Job is final, and kstatus calls a Job that is still running Current.
func isReady(object *unstructured.Unstructured) (string, error) {
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return "", fmt.Errorf("its status does not follow the conventions that ready = true relies on, so use fields or condition: %w", err)
	case result.Status == status.FailedStatus && object.GetAPIVersion() == "batch/v1":
		return "", fmt.Errorf("it has failed: %s", result.Message)
	case result.Status != status.CurrentStatus:
		return fmt.Sprintf("it is %s (%s)", result.Status, result.Message), nil
	}
	return "", nil
}
