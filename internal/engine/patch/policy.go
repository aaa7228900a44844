package patch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/admission"
	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// This file compiles a patch for its admission policy, which is to say for objects that do not exist yet.

// cannotEnforce words a refusal.
func cannotEnforce(reason error) error {
	return fmt.Errorf("%w. Put that in a patch without enforce", reason)
}

// validateEnforced finds what no cluster could enforce.
func (s Spec) validateEnforced() error {
	switch {
	case !s.Enforce:
		return nil
	case s.WriteOnly != nil:
		return cannotEnforce(errors.New("patch_wo cannot be enforced, since anyone who may read policies would see it"))
	case s.Subresource != "":
		return cannotEnforce(errors.New("a patch of a subresource cannot be enforced"))
	case s.InSecret:
		return errors.New(`enforce does not go with record_in = "secret", since a policy can keep a new object's own values only in an annotation`)
	case s.Type == JSON && s.Patch != nil:
		return validateEnforcedOperations(s.Patch)
	case s.Type != Merge:
		return validateEnforcedDirectives(s.Patch, false)
	}
	return nil
}

func validateEnforcedOperations(patch any) error {
	operations, err := parseOperations(patch)
	isPosition := func(token string) bool {
		_, err := strconv.Atoi(token)
		return err == nil || token == "-"
	}
	for _, op := range operations {
		if op.from != nil || op.op == "test" || slices.ContainsFunc(op.path, isPosition) {
			return fmt.Errorf("%s cannot be enforced, since it means something else in each object; use a strategic patch, with merge_lists for a list", op)
		}
	}
	return err
}

// validateEnforcedDirectives refuses those whose claims depend on what the object has.
func validateEnforcedDirectives(patch any, isEntry bool) error {
	var errs []error
	switch patch := patch.(type) {
	case []any:
		for _, entry := range patch {
			errs = append(errs, validateEnforcedDirectives(entry, true))
		}
	case map[string]any:
		if patch[directive] == "delete" && !isEntry {
			return fmt.Errorf("%s = delete on a map cannot be enforced; set the map to null", directive)
		}
		for _, name := range slices.Sorted(maps.Keys(patch)) {
			if name == retainKeys || strings.HasPrefix(name, elementOrder) {
				return cannotEnforce(fmt.Errorf("%s cannot be enforced", name))
			}
			errs = append(errs, validateEnforcedDirectives(patch[name], false))
		}
	}
	return errors.Join(errs...)
}

// policy compiles the patch. Without a target that shows whether the server takes its values, it asks the server.
func (s Spec) policy(ctx context.Context, client *kube.Client, ownerID string, hasTargets bool) (*admission.Policy, error) {
	resource, err := client.Resource(ctx, s.APIVersion, s.Kind)
	if err != nil {
		return nil, err
	}
	known, err := openapi.Get(ctx, client, s.APIVersion, s.Kind)
	if err != nil {
		return nil, err
	}
	policy, err := s.compilePolicy(resource, known, ownerID)
	if err == nil && !hasTargets {
		err = policy.CheckValues(ctx, client)
	}
	if err != nil && !failure.Is(err, failure.Unreachable) {
		return nil, failure.New(failure.Refused, "cluster %q: cannot enforce the patch of %s: %w", client.Name(), s.Target, err)
	}
	return policy, err
}

func (s Spec) compilePolicy(resource kube.Resource, known *openapi.Schema, ownerID string) (*admission.Policy, error) {
	c := &compiler{
		spec: s, base: map[string]any{}, forAnyObject: true, compiled: compiled{indexes: map[string]objectpath.Path{}},
		schema: func() (*openapi.Schema, error) { return known, nil },
	}
	if err := c.compile(s.Patch, false); err != nil {
		return nil, err
	}
	enforced := admission.Patch{Owner: s.owner(ownerID), Resource: resource, Schema: known, Name: s.Name, Claims: c.claims()}
	if !known.Custom {
		enforced.Claims = append(enforced.Claims, c.rollingUpdateDefaults()...)
	}
	for _, a := range c.arrangements {
		enforced.Strategic = append(enforced.Strategic, a.list)
	}
	if s.Selector == "" {
		enforced.Namespace = resource.NormalizeRef(s.ref()).Namespace
		return admission.Compile(enforced)
	}
	if resource.Namespaced {
		enforced.Namespace = s.Namespace
	}
	var err error
	if enforced.Selector, err = labels.Parse(s.Selector); err != nil {
		return nil, err
	}
	return admission.Compile(enforced)
}

// rollingUpdateDefaults claims what the server adds to a strategy of that type, as claimDefaults would if it had an
// object to try the patch on.
func (c *compiler) rollingUpdateDefaults() (claims []record.Claim) {
	for _, w := range c.wants {
		rollingUpdate := w.Path.Parent().Field("rollingUpdate")
		setsType := w.Path.LastField() == "type" && w.Value == "RollingUpdate"
		if setsType && !slices.ContainsFunc(c.wants, func(other want) bool { return other.Path.Overlaps(rollingUpdate) }) {
			claims = append(claims, record.Claim{Path: rollingUpdate, Op: record.Present})
		}
	}
	return claims
}

// checkEnforceable refuses a path that only this object shows to lead into a document.
func (j *job) checkEnforceable() error {
	if !j.spec.Enforce {
		return nil
	}
	for _, w := range j.wants {
		if err := admission.InDocument(w.Path); err != nil {
			return failure.New(failure.Refused, "with enforce, %w", err)
		}
	}
	return nil
}

// scaleWarnings tells of the one common edit that the policy does not see.
func (s Spec) scaleWarnings(ctx context.Context, client *kube.Client) []run.Warning {
	fields, _ := s.Patch.(map[string]any)
	resource, err := client.Resource(ctx, s.APIVersion, s.Kind)
	if err != nil || !subresourcePaths["scale"].Exists(fields) || !slices.Contains(resource.Subresources, "scale") {
		return nil
	}
	return []run.Warning{{Summary: "Scaling is not enforced", Detail: fmt.Sprintf("In cluster %q, kubectl scale and autoscalers can still change "+
		"spec.replicas of %s, since they write through a subresource. That shows as drift.", client.Name(), s.Target)}}
}
