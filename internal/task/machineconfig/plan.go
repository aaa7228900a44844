package machineconfig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// Effect is what a write does to the machines of the pools that use a config.
type Effect struct {
	// Config is the live one, or nil if no machine is replaced.
	Config *unstructured.Unstructured
	// Fields are those that change or may change, and nil if not even that is known.
	Fields    []string
	IsCertain bool
}

// PlanCreate checks a new config, and writes nothing.
func PlanCreate(ctx context.Context, in *scope.Scope, client *kube.Client, spec Spec) error {
	if spec.Kind == "" || spec.Namespace == "" || spec.GenerateName == "" {
		return nil
	}
	sent, err := spec.spelt(nil)
	if err != nil {
		return err
	}
	if len(sent.writeOnly) > 0 {
		err := record.Store{Client: client}.Require(ctx, spec.Namespace)
		// The rights in a namespace that does not exist yet come with it.
		if err != nil && client.PresenceOf(ctx, kube.Core("Namespace", "", spec.Namespace)) != kube.Absent {
			return err
		}
	}
	_, err = object.Plan(ctx, in, client, nil, spec.engineSpec("", sent))
	return err
}

// PlanUpdate tells what Write would do to an existing config, and writes nothing.
func PlanUpdate(ctx context.Context, in *scope.Scope, client *kube.Client, state State, spec Spec) (change.Kind, Effect, error) {
	seen, err := apply.Read(ctx, client, state.Object)
	if err != nil {
		return change.Update, Effect{}, failure.Unless(err, failure.Gone)
	}
	sent, err := spec.contentFor(state, seen)
	if err != nil {
		return change.None, Effect{}, err
	}
	plan, err := object.Plan(ctx, in, client, &state.Object, spec.update(state, seen.Live, sent))
	object.WarnOfRetry(in, &state.Object)
	kind := plan.Change
	effect := spec.effect(ctx, client, seen.Live, state.managedFields(), sent)
	if effect.Config != nil || isReleased(seen.Live) {
		kind = change.Update
	}
	if state.Object.Imported && (kind != change.None || in.IsFromOtherProvider()) {
		spec.warnOfKept(in, state, seen.Live)
	}
	return min(kind, change.Update), effect, err
}

// PlanReplace tells what it does to the machines if a new config takes the place of the state's.
func PlanReplace(ctx context.Context, client *kube.Client, state State, spec Spec) (Effect, error) {
	seen, err := apply.Read(ctx, client, state.Object)
	if err != nil {
		return Effect{}, failure.Unless(err, failure.Gone)
	}
	if spec.Kind != seen.Live.GetKind() {
		return Effect{Config: seen.Live, IsCertain: spec.Kind != ""}, nil
	}
	spec = spec.asReplacement()
	sent, err := spec.spelt(nil)
	return spec.effect(ctx, client, seen.Live, fieldsOf(seen.Live), sent), err
}

// effect compares the config with what it is once the dropped fields are gone and the content is in.
func (s Spec) effect(ctx context.Context, client *kube.Client, live *unstructured.Unstructured, dropped []string, sent content) Effect {
	if s.AnyUnknown {
		return Effect{Config: live}
	}
	next := withContent(live, dropped, sent)
	unknown := slices.DeleteFunc(slices.Clone(s.Unknown), func(name string) bool { return sent.writeOnly[name] != nil })
	for _, name := range unknown {
		next.Object[name] = live.Object[name]
	}
	changed := changedFields(live, next)
	if len(changed) > 0 {
		sensitive := kube.AppendScalars(s.engineSpec("", sent).Sensitive, sent.writeOnly)
		// Only the server knows the default that a dropped field gets. Its refusal is for the engine's dry run to report.
		defaulted, err := client.Update(ctx, next, kube.WriteOptions{DryRun: true, Sensitive: sensitive})
		if err == nil {
			changed = changedFields(live, defaulted)
		}
	}
	if len(changed)+len(unknown) == 0 {
		return Effect{}
	}
	return Effect{Config: live, Fields: slices.Sorted(slices.Values(slices.Concat(changed, unknown))), IsCertain: len(changed) > 0}
}

// warnOfKept names the fields of an inherited config that no plan shows.
func (s Spec) warnOfKept(in *scope.Scope, state State, live *unstructured.Unstructured) {
	kept := slices.DeleteFunc(fieldsOf(live), func(name string) bool {
		isConfigured := s.Fields[name] != nil || s.WriteOnly[name] != nil || slices.Contains(s.Unknown, name)
		isManaged := isConfigured || slices.Contains(state.managedFields(), name)
		// The block shows Harvester's other fields.
		isShown := s.Kind == HarvesterKind && !slices.Contains([]string{"userData", "sshPassword", "cloudConfig"}, name)
		return isManaged || isShown || field{s.Kind, name}.meansUnset(live.Object[name])
	})
	if len(kept) > 0 && !s.AnyUnknown {
		in.Warn("Fields stay that the configuration does not set", fmt.Sprintf("%s keeps its values of %s, so that no machine is replaced. "+
			"A new machine config would get the driver's defaults there.", kube.RefOf(live), strings.Join(kept, ", ")))
	}
}
