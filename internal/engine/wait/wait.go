// Package wait waits until an object is in the state that a wait block describes.
package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
)

// Spec says what to wait for. Everything in it must hold at the same time. The zero value waits for nothing.
type Spec struct {
	// Rollout waits as kubectl rollout status does.
	Rollout bool
	// Ready waits until kstatus calls the object Current, and until a Job is complete.
	Ready bool
	// Fields maps field paths to regular expressions that their values must match, or to "*" for any value.
	Fields     map[string]string
	Conditions []Condition
	// Check is a test of the caller's own. It says what the object still lacks, and nothing once it is satisfied.
	// An error ends the wait.
	Check func(*unstructured.Unstructured) (string, error)
	// Sensitive says that the object may hold write-only values, so no message shows a value outside its status.
	Sensitive bool
}

// ErrDeleted ends the wait for an object that was there when it began.
var ErrDeleted = errors.New("was deleted during the wait")

// ErrFailed ends the wait for a Job or a Pod that can no longer become ready.
var ErrFailed = errors.New("it has failed")

// Condition is an entry of status.conditions. An empty Status means "True".
type Condition struct{ Type, Status string }

// check says what an object still lacks, and nothing once it is satisfied. An error ends the wait.
type check func(*unstructured.Unstructured) (string, error)

// IsZero reports whether there is nothing to wait for.
func (s Spec) IsZero() bool {
	hasOwnChecks := len(s.Fields) > 0 || len(s.Conditions) > 0 || s.Check != nil
	return !s.Rollout && !s.Ready && !hasOwnChecks
}

// Validate finds bad field paths and regular expressions, and, unless kind is empty, a rollout of a kind that has none.
func (s Spec) Validate(kind string) error {
	if s.Rollout && kind != "" && rollouts[kind] == nil {
		return errNoRollout(kind)
	}
	_, err := s.checks()
	return err
}

func (s Spec) checks() ([]check, error) {
	checks, err := fieldChecks(s.Fields, s.Sensitive)
	for _, condition := range s.Conditions {
		checks = append(checks, condition.check)
	}
	if s.Check != nil {
		checks = append(checks, s.Check)
	}
	if s.Rollout {
		checks = append(checks, rolledOut)
	}
	if s.Ready {
		checks = append(checks, isReady)
	}
	return checks, err
}

// Await waits for the object at ref and gives the last state of it that was seen, with any error. If the caller has
// just written it, last is the server's reply: that may already satisfy the wait, and its deletion ends the wait. If
// last is nil, the object may also not exist yet.
func (s Spec) Await(ctx context.Context, client *kube.Client, ref kube.Ref, last *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	checks, err := s.checks()
	if err != nil {
		return last, err
	}
	existed := last != nil
	var lacking []string
	done := func(object *unstructured.Unstructured) (bool, error) {
		if object == nil && existed {
			return false, fmt.Errorf("cluster %q: %s %w", client.Name(), ref, ErrDeleted)
		}
		if object == nil {
			lacking = []string{"it does not exist"}
			return false, nil
		}
		last, lacking = object, nil
		for _, check := range checks {
			lack, err := check(object)
			if err != nil {
				return false, fmt.Errorf("cluster %q: cannot wait for %s: %w", client.Name(), ref, err)
			}
			if lack != "" {
				lacking = append(lacking, lack)
			}
		}
		return len(lacking) == 0, nil
	}

	if existed {
		if ok, err := done(last); ok || err != nil {
			return last, err
		}
	}
	if _, err = client.Await(ctx, ref, done); err != nil && ctx.Err() != nil && len(lacking) > 0 {
		err = fmt.Errorf("%w; last seen: %s", err, strings.Join(lacking, "; "))
	}
	return last, err
}

func (c Condition) check(object *unstructured.Unstructured) (string, error) {
	found, want := conditionOf(object, c.Type), cmp.Or(c.Status, "True")
	if found == nil {
		return fmt.Sprintf("it has no condition %s", c.Type), nil
	}
	// As for kubectl wait, the status's generation stands in for that of a condition which has none.
	seen, ok := found["observedGeneration"].(int64)
	if !ok {
		seen, ok, _ = unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	}
	if ok && seen < object.GetGeneration() {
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
// Only a failed Job or Pod is final.
func isReady(object *unstructured.Unstructured) (string, error) {
	result, err := status.Compute(object)
	isJob := object.GetAPIVersion() == "batch/v1" && object.GetKind() == "Job"
	isPod := object.GetAPIVersion() == "v1" && object.GetKind() == "Pod"
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	switch {
	case err != nil:
		return "", fmt.Errorf("its status does not follow the conventions that ready = true relies on, so use fields or condition: %w", err)
	case result.Status == status.FailedStatus && isJob, phase == "Failed" && isPod:
		// kstatus calls a Pod that has failed Current.
		return "", fmt.Errorf("%w: %s", ErrFailed, result.Message)
	case result.Status != status.CurrentStatus:
		return fmt.Sprintf("it is %s (%s)", result.Status, result.Message), nil
	case isJob:
		// kstatus calls a Job that is still running Current.
		return Condition{Type: "Complete"}.check(object)
	}
	return "", nil
}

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
