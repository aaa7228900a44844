package patch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// ReadResult compares the cluster with a patch that has been applied.
type ReadResult struct {
	State State
	// Drift names the drifted paths, or another cause in parentheses, and holds no values. With a selector each starts
	// with the object's name, and a long list ends in a count.
	Drift []string
	// Selected is what State.Patched would be after an apply.
	Selected map[string]string
	// Current is the plain patch with the live values in place of the drifted ones, or nil if that changes nothing.
	Current any
}

// Read compares the cluster with what was applied. spec needs no write-only values. The failure is Gone if a named
// target is, unless the spec skips a missing one or has a policy, which outlives its target.
func (e *Engine) Read(ctx context.Context, client *kube.Client, state State, spec Spec) (ReadResult, error) {
	if !state.Enforcement.On {
		return e.readTargets(ctx, client, state, spec)
	}
	isAwaited := spec.WhenMissing != Skip && spec.Selector == ""
	spec.WhenMissing = Skip
	result, err := e.readTargets(ctx, client, state, spec)
	if err != nil {
		return result, err
	}
	if isAwaited && len(result.Selected) == 0 {
		result.Drift = []string{"(target missing)"}
	}
	drift, err := state.policyDrift(ctx, client)
	result.Drift = append(drift, result.Drift...)
	return result, err
}

func (e *Engine) readTargets(ctx context.Context, client *kube.Client, state State, spec Spec) (ReadResult, error) {
	objects, err := cached(client).objectsAtServedVersion(ctx, spec.Target, state)
	if err != nil && (spec.WhenMissing != Skip || !failure.Is(err, failure.Gone)) {
		return ReadResult{}, err
	}
	drifts := make([]objectDrift, len(objects))
	err = each(objects, func(i int, object *unstructured.Unstructured) (err error) {
		drifts[i], err = e.readObject(ctx, client, state, spec, object)
		return err
	})
	if err != nil {
		return ReadResult{}, err
	}

	result := ReadResult{State: state, Selected: make(map[string]string, len(objects))}
	result.State.Patched = make(map[string]string, len(objects))
	for i, found := range drifts {
		name, uid := objectName(objects[i]), string(objects[i].GetUID())
		result.Selected[name] = uid
		if found.entry != nil || state.Patched[name] == uid {
			result.State.Patched[name] = uid
		}
		if found.entry != nil && found.entry.Origin == record.Restored {
			// Until the next write, the companion goes by the old uid.
			result.State.Patched[name] = cmp.Or(state.Patched[name], uid)
		}
		hasRevision := found.entry != nil && found.entry.Revision != ""
		if hasRevision && len(found.drift) == 0 && spec.Selector == "" {
			// It differs only if the result of a write never reached the state.
			result.State.Revision = found.entry.Revision
		}
		for _, path := range found.drift {
			if spec.Selector != "" {
				path = name + ": " + path
			}
			result.Drift = append(result.Drift, path)
		}
		if result.Current == nil {
			result.Current = found.current
		}
	}
	if spec.Selector == "" {
		return result, nil
	}

	deselected, err := cached(client).deselected(ctx, state, objects)
	for _, object := range deselected {
		if state.hasPatched(object) {
			name := objectName(object)
			result.State.Patched[name] = state.Patched[name]
			result.Drift = append(result.Drift, name+": (no longer selected)")
		}
	}
	result.Drift = abridge(result.Drift)
	return result, err
}

type objectDrift struct {
	entry   *record.Entry
	drift   []string
	current any
}

// openCached reads no more of the record than it takes to find all of the owner's part.
func openCached(ctx context.Context, client *kube.Client, state State, spec Spec, object *unstructured.Unstructured) (*record.Ledger, error) {
	ledger, err := spec.store(client, state, object).OpenCached(ctx, object, record.AnnotationOnly)
	if err != nil || state.OwnerID == "" {
		return ledger, err
	}
	if ledger.Complete(state.OwnerID) && spec.WriteOnly == nil {
		return ledger, nil
	}
	return ledger, readCompanion(ctx, ledger, state, spec.needsCompanion())
}

// readCompanion requires the companion where the patch is known to have had one, so that "forbidden" is not taken for "lost".
func readCompanion(ctx context.Context, ledger *record.Ledger, state State, needed bool) error {
	if needed || ledger.Entry(state.OwnerID) != nil || state.Revision != "" {
		return ledger.ReadCompanion(ctx, record.WithCompanion)
	}
	return ledger.ReadCompanion(ctx, record.CompanionIfAllowed)
}

// isCurrent reports whether an entry is whole, was written by the patch itself and is of this spec.
func (s Spec) isCurrent(entry *record.Entry) bool {
	isWhole := entry != nil && !entry.RestInCompanion && !entry.RestInAnnotation
	isOfSpec := isWhole && entry.Enforced == s.Enforce && strings.HasPrefix(entry.SpecDigest, s.specDigest())
	return isOfSpec && entry.Origin == ""
}

func (e *Engine) readObject(ctx context.Context, client *kube.Client, state State, spec Spec, object *unstructured.Unstructured) (objectDrift, error) {
	ledger, err := openCached(ctx, client, state, spec, object)
	if err != nil {
		return objectDrift{}, err
	}
	found := objectDrift{entry: ledger.Entry(state.OwnerID)}
	onRecord := spec.isCurrent(found.entry)
	var drifted []objectpath.Path
	if onRecord {
		for _, c := range ledger.Drifted(state.OwnerID) {
			drifted = append(drifted, c.Path)
		}
		if len(drifted) == 0 {
			return found, nil
		}
	}

	// Only the companion knows every path whose live value is another owner's secret.
	if err := ledger.ReadCompanion(ctx, record.CompanionIfAllowed); err != nil {
		return objectDrift{}, err
	}
	j := &job{engine: e, client: client, state: state, spec: spec, ledger: ledger, owner: record.Owner{ID: state.OwnerID, KeepWriteOnly: true}}
	ledger.RecoverFromCopy(state.OwnerID, state.Copies[string(object.GetUID())])
	// A patch that no longer fits is for the plan to report. The drift is shown without it.
	_ = j.compile(ctx)
	if !onRecord {
		drifted = j.unmet()
	}
	for _, path := range drifted {
		found.drift = append(found.drift, path.Redacted())
	}
	switch {
	case len(drifted) > 0:
		found.drift = slices.Compact(slices.Sorted(slices.Values(found.drift)))
		// Without the record, as on a restored copy of the object, any live value may be a write-only one.
		if state.Revision == "" || ledger.Entry(j.owner.ID) != nil {
			found.current = j.withLiveValues(drifted)
		}
	case state.hasPatched(object):
		found.drift = []string{"(record)"}
	default:
		found.drift = []string{"(not patched yet)"}
	}
	return found, nil
}
