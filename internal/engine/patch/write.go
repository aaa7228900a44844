package patch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// write patches one object. fromPlan says that object is the plan's copy, which may be out of date.
func (j *job) write(ctx context.Context, object *unstructured.Unstructured, fromPlan bool) error {
	ref, started := kube.RefOf(object), time.Now()
	err := j.engine.edit(ctx, j.client, ref, object, func(live *unstructured.Unstructured) error {
		err := j.attempt(ctx, live)
		// Only a write that its resourceVersion has guarded proves that the plan's copy was current.
		wroteNothing := j.ledger == nil || j.ledger.Live() == object
		isFinal := err == nil || failure.Is(err, failure.Refused)
		if fromPlan && wroteNothing && isFinal {
			live, err = j.client.Get(ctx, ref)
			if err != nil {
				return err
			}
			err = j.attempt(ctx, live)
		}
		if j.engine.isWorthWaiting(err, started) {
			return retry.Later(err)
		}
		return err
	})
	_, isConflict := errors.AsType[*record.ConflictError](err)
	if isConflict && j.state.OwnerID == "" {
		return fmt.Errorf("%w. If create_before_destroy is replacing this patch, the other is its old instance, so take the field over for this apply", err)
	}
	return err
}

func (j *job) attempt(ctx context.Context, object *unstructured.Unstructured) (err error) {
	scope := record.CompanionIfAllowed
	if j.spec.WriteOnly != nil || j.spec.InSecret {
		scope = record.WithCompanion
	}
	j.ledger, err = j.spec.store(j.client, j.state, object).Open(ctx, object, scope)
	if err != nil {
		return err
	}
	j.recoverEntry()
	lost := recordLost(j.ledger, j.state) && j.state.Target == j.spec.Target
	if err := j.prepare(ctx); err != nil {
		return err
	}
	lost = lost || j.restoredWithoutRecord()
	// An attempt that follows a lost reply finds nothing left to warn of.
	if j.warnings == nil {
		j.warnings = append(j.droppedEntryWarnings(), j.sameSpecWarnings()...)
		if lost {
			j.warnings = append(j.warnings, lossWarning(j.client, object))
		}
	}
	return j.commit(ctx)
}

// restoredWithoutRecord reports whether a patched object was replaced by one that has the patch's values but no record.
func (j *job) restoredWithoutRecord() bool {
	live := j.ledger.Live()
	uid, wasPatched := j.state.Patched[objectName(live)]
	replaced := wasPatched && uid != string(live.GetUID()) && j.state.Target == j.spec.Target
	return replaced && len(j.ledger.Entries()) == 0 && reflect.DeepEqual(j.edit.Object, j.ledger.Object())
}

// recoverEntry puts on record under our id what an import or a killed create has left, or what was stripped from the object.
func (j *job) recoverEntry() {
	if j.state.OwnerID == "" {
		j.ledger.Inherit(j.owner.ID, j.owner.SpecDigest, func(other string) bool { return j.state.Imported || run.Resumes(other) })
	} else {
		j.ledger.RecoverFromCopy(j.state.OwnerID, j.state.Copies[string(j.ledger.Live().GetUID())])
	}
}

// sameSpecWarnings warns a new patch of an identical one from another run. Each keeps the values in place for the other, which
// is right for two states, and would outlast every destroy if the other is what a killed create has left.
func (j *job) sameSpecWarnings() []run.Warning {
	if j.state.OwnerID != "" {
		return nil
	}
	for _, other := range j.ledger.WithSameSpec(j.owner.ID, j.owner.SpecDigest) {
		if run.ResumeAdvice(other.ID) != "" {
			return []run.Warning{{Summary: "An identical patch is there already", Detail: fmt.Sprintf("In cluster %q, %s has the same patch from another resource. "+
				"Its values stay until both are destroyed.\n\n%s", j.client.Name(), j.spec.Target, run.ShareAdvice(other.ID))}}
		}
	}
	return nil
}
