package patch

import (
	"context"
	"fmt"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/immutable"
	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// This file is what a plan checks by itself where a dry run decides nothing.

func (t Target) groupKind() runtimeschema.GroupKind {
	return runtimeschema.FromAPIVersionAndKind(t.APIVersion, t.Kind).GroupKind()
}

// planLocally judges the drafted edit by the schema and the immutable fields, after a dry run that ended in refusal.
func (j *job) planLocally(ctx context.Context, refusal error) error {
	j.unchecked = apply.UncheckedAfter(kube.RefOf(j.ledger.Live()), refusal)
	j.unchecked.NoSchema = true
	if j.result == nil {
		return nil
	}
	if err := j.checkFields(ctx, j.wants); err != nil {
		return err
	}
	known, err := openapi.Get(ctx, j.client, j.spec.APIVersion, j.spec.Kind)
	if err != nil {
		known = &openapi.Schema{}
	}
	j.unchecked.NoSchema = !known.IsPublished()

	live := j.ledger.Object()
	fields := immutable.WithSchema(j.spec.groupKind(), known)
	changed := immutable.Changed(fields, immutable.Update{Live: live, Result: j.result, Wanted: j.result, Previous: live})
	if len(changed) == 0 {
		return nil
	}
	return j.failed(fmt.Errorf("the server cannot change %s, and a patch never replaces its target; "+
		"take that out of the patch, or have the object's owner make it anew", apply.JoinPaths(changed)))
}

// checkWithoutTarget checks the patch of a target that does not exist yet against the schema. It leaves out custom
// kinds, whose CRD the same run may be about to change, and JSON patches, whose paths only an object gives a meaning.
func checkWithoutTarget(ctx context.Context, client *kube.Client, spec Spec) error {
	if spec.Type == JSON || !kube.IsBuiltInGroup(spec.groupKind().Group) {
		return nil
	}
	known, _ := openapi.Get(ctx, client, spec.APIVersion, spec.Kind)
	if known == nil {
		return nil
	}
	for _, content := range []any{spec.Patch, spec.WriteOnly} {
		if err := known.Check(nil, fieldsOnly(known, nil, content), "the patch"); err != nil {
			return fmt.Errorf("cluster %q: cannot patch %s: %w", client.Name(), spec.Target, err)
		}
	}
	return nil
}

// fieldsOnly gives the part of a patch at path without what the schema cannot judge: directives such as $patch, and
// what goes into a document inside a string.
func fieldsOnly(known *openapi.Schema, path objectpath.Path, value any) any {
	isDocument := known.At(path).Type == "string"
	switch value := value.(type) {
	case map[string]any:
		if isDocument {
			return nil
		}
		fields := map[string]any{}
		for name, field := range value {
			if !strings.HasPrefix(name, "$") {
				fields[name] = fieldsOnly(known, path.Field(name), field)
			}
		}
		return fields
	case []any:
		if isDocument {
			return nil
		}
		var entries []any
		for _, entry := range value {
			entries = append(entries, fieldsOnly(known, path.Then(objectpath.Step{Kind: objectpath.EntryStep}), entry))
		}
		return entries
	}
	return value
}
