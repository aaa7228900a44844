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

// What Report.Drift says where it is not a path that has drifted.
const (
	driftRecord   = "(record)"
	driftNewcomer = "(not patched yet)"
	driftLeaver   = "(no longer selected)"
)

// Report is how the cluster stands to a patch that has been applied.
type Report struct {
	State State
	// Drift names the drifted paths, and holds no values. With a selector each starts with the object's name.
	Drift []string
	// Current is the plain patch with the live values in place of the drifted ones, or nil if that changes nothing.
	Current any
}

// Inspect compares the cluster with what was applied. spec needs no write-only values. The failure is Gone if a named
// target is, unless the spec skips a missing one.
func (e *Engine) Inspect(ctx context.Context, client *kube.Client, state State, spec Spec) (Report, error) {
	objects, err := observing(client).inAnyVersion().objects(ctx, spec.Target, state)
	if err != nil && (spec.WhenMissing != Skip || !failure.Is(err, failure.Gone)) {
		return Report{}, err
	}
	findings := make([]finding, len(objects))
	err = each(objects, func(i int, object *unstructured.Unstructured) (err error) {
		findings[i], err = e.inspect(ctx, client, state, spec, object)
		return err
	})
	if err != nil {
		return Report{}, err
	}

	report := Report{State: state}
	report.State.Members = make(map[string]string, len(objects))
	for i, found := range findings {
		name, uid := memberName(objects[i]), string(objects[i].GetUID())
		if found.holding != nil || state.Members[name] == uid {
			report.State.Members[name] = uid
		}
		if found.holding != nil && found.holding.Origin == record.Restored {
			// Until the next write, the companion goes by the old uid.
			report.State.Members[name] = cmp.Or(state.Members[name], uid)
		}
		if found.holding != nil && found.holding.Revision != "" && len(found.drift) == 0 && spec.Selector == "" {
			// It differs only if the result of a write never reached the state.
			report.State.Revision = found.holding.Revision
		}
		for _, path := range found.drift {
			if spec.Selector != "" {
				path = name + ": " + path
			}
			report.Drift = append(report.Drift, path)
		}
		if report.Current == nil {
			report.Current = found.current
		}
	}
	if spec.Selector == "" {
		return report, nil
	}

	leavers, err := observing(client).leavers(ctx, state, objects)
	for _, object := range leavers {
		if name := memberName(object); state.Members[name] == string(object.GetUID()) {
			report.State.Members[name] = state.Members[name]
			report.Drift = append(report.Drift, name+": "+driftLeaver)
		}
	}
	return report, err
}

type finding struct {
	holding *record.Holding
	drift   []string
	current any
}

// observe reads no more of the record than it takes to find all of the holder's part.
func observe(ctx context.Context, client *kube.Client, state State, spec Spec, object *unstructured.Unstructured) (*record.Ledger, error) {
	ledger, err := spec.store(client, state, object).Observe(ctx, object, record.AnnotationOnly)
	switch {
	case err != nil || ledger.Complete(state.ID) && spec.WriteOnly == nil:
		return ledger, err
	case state.ID != "" && (ledger.Holding(state.ID) != nil || spec.needsCompanion() || state.Revision != ""):
		return ledger, ledger.Widen(ctx, record.WithCompanion)
	case state.ID != "":
		return ledger, ledger.Widen(ctx, record.CompanionIfAllowed)
	}
	return ledger, nil
}

// standing gives the patch's holding if that is whole and of this configuration, or nil.
func standing(ledger *record.Ledger, state State, intent string) *record.Holding {
	h := ledger.Holding(state.ID)
	if h == nil || h.Split || h.Annotated || h.Origin != "" || !strings.HasPrefix(h.Intent, intent) {
		return nil
	}
	return h
}

func (e *Engine) inspect(ctx context.Context, client *kube.Client, state State, spec Spec, object *unstructured.Unstructured) (finding, error) {
	ledger, err := observe(ctx, client, state, spec, object)
	if err != nil {
		return finding{}, err
	}
	found := finding{holding: ledger.Holding(state.ID)}
	h := standing(ledger, state, spec.intent())
	var drifted []objectpath.Path
	if h != nil {
		for _, c := range ledger.Drifted(h.ID) {
			drifted = append(drifted, c.Path)
		}
		if len(drifted) == 0 {
			return found, nil
		}
	}

	// Only the companion knows every path whose live value is another holder's secret.
	if err := ledger.Widen(ctx, record.CompanionIfAllowed); err != nil {
		return finding{}, err
	}
	j := &job{engine: e, client: client, spec: spec, ledger: ledger, holder: record.Holder{ID: state.ID, KeepSecrets: true}}
	ledger.Recall(state.ID, state.Copies[string(object.GetUID())])
	// A patch that no longer fits is for the plan to report. The drift is shown without it.
	_ = j.compile(ctx)
	if h == nil {
		drifted = j.unmet()
	}
	for _, path := range drifted {
		found.drift = append(found.drift, path.Outline())
	}
	switch {
	case len(drifted) > 0:
		found.drift = slices.Compact(slices.Sorted(slices.Values(found.drift)))
		// Without the record, as on a restored copy of the object, any live value may be a write-only one.
		if state.Revision == "" || ledger.Holding(j.holder.ID) != nil {
			found.current = j.current(drifted)
		}
	case state.Members[memberName(object)] == string(object.GetUID()):
		found.drift = []string{driftRecord}
	default:
		found.drift = []string{driftNewcomer}
	}
	return found, nil
}
