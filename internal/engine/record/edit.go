package record

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

const (
	// largestAnnotated is the most that one entry adds to an annotation, which every reader of the object downloads.
	largestAnnotated = 32 << 10
	// annotationsLimit is a little under the API server's limit on all of an object's annotations.
	annotationsLimit = 250 << 10
)

// Edit is a change to one owner's claims. Any of its writes may meet a Conflict: read the object again, open a new
// ledger and repeat, and whatever is done already is recognised.
type Edit struct {
	// Object starts as a copy of the live one with the claims that the owner drops given back. The caller makes the
	// new claims true of it.
	Object map[string]any

	ledger *Ledger
	owner  Owner
	claims []Claim
	// claimed finds the claims by their paths.
	claimed *claimIndex
	// before and was are the object and its record as the edit found them, and old is the owner's entry in that.
	before map[string]any
	was    record
	old    *Entry
	// restored are the dropped claims whose originals are back in Object.
	restored []RecordedClaim
	// keepsValues says that the owner leaves without giving anything back.
	keepsValues bool
}

// Write is an owner's own way to change an object, which was last seen as live.
type Write func(live *unstructured.Unstructured) (*unstructured.Unstructured, error)

// Edit begins to replace the owner's claims with the given ones.
func (l *Ledger) Edit(owner Owner, claims []Claim) (*Edit, error) {
	owner.Manager = cmp.Or(owner.Manager, kube.DefaultFieldManager)
	owner.salt, owner.revision = rand.Text(), strings.ToLower(rand.Text()[:12])
	recorded := l.whole.findOrEmpty(owner.ID)
	mayHaveWriteOnly := recorded.WriteOnlyDigest != "" || recorded.RestInCompanion
	if !mayHaveWriteOnly {
		owner.KeepWriteOnly = owner.KeepWriteOnly && owner.WriteOnly != nil
	}
	e := &Edit{ledger: l, owner: owner, claims: claims, claimed: indexClaims(withoutDigests(claims)), before: l.object, was: l.whole}
	if !owner.NoUndo {
		e.was = l.whole.withCurrentOriginals(l.object)
	}
	e.old = e.was.findOrEmpty(owner.ID)

	var going, staying []RecordedClaim
	for _, c := range e.old.Claims {
		stays := func(next *RecordedClaim) bool { return (next.Op == Present) == (c.Op == Present) }
		if c.WriteOnly && owner.KeepWriteOnly || slices.ContainsFunc(e.claimed.At(c.Path), stays) {
			staying = append(staying, c)
		} else {
			going = append(going, c)
		}
	}
	staying = append(staying, e.was.without(owner.ID).revertibleClaims()...)
	e.Object = runtime.DeepCopyJSON(l.object)
	var err error
	e.restored, err = revert{entry: e.old, going: going, staying: indexClaims(staying), before: objectpath.NewReader(l.object)}.run(e.Object)
	if err != nil {
		return nil, l.failed(err)
	}
	return e, nil
}

func (l *Ledger) failed(err error) error {
	return fmt.Errorf("cluster %q: %s: %w", l.store.Client.Name(), kube.RefOf(l.live), err)
}

// Check gives a *ConflictError if the result of the edit would break another owner's claim.
func (e *Edit) Check(result map[string]any) error {
	_, err := e.record(result)
	return err
}

// leaving reports whether the edit takes its owner off the record.
func (e *Edit) leaving() bool {
	hasWriteOnly := e.owner.WriteOnly != nil || e.owner.KeepWriteOnly
	return len(e.claims) == 0 && e.owner.SpecDigest == "" && !hasWriteOnly
}

func (e *Edit) adoptionLeaves() bool { return e.leaving() && e.old.IsAdoption() }

// record is what must be on record once the object is as in result.
func (e *Edit) record(result map[string]any) (record, error) {
	result = annotated(result, "")
	if e.leaving() {
		return e.withResidue(e.was.without(e.owner.ID), result), nil
	}
	next, err := e.was.withOwner(e.owner, e.claims, e.before, result)
	if err != nil {
		return nil, e.ledger.failed(err)
	}
	ours := next.find(e.owner.ID)
	own, _ := record{ours}.split()
	all, _ := next.split()
	others, _ := annotations.Get(result)
	if len(canonical(own)) > largestAnnotated || len(canonical(all))+len(canonical(others)) > annotationsLimit {
		ours.allInCompanion = true
	}
	return e.withResidue(next, result), nil
}

// RecordWrite records the owner's claims around a write of its own, such as a server-side apply. expected is the object as
// a dry run says it will be; if nil, the claims are taken to land as they are. With a nil write, it records claims
// that are true already. It gives the object as it is in the end.
func (l *Ledger) RecordWrite(ctx context.Context, owner Owner, claims []Claim, expected map[string]any, write Write) (*unstructured.Unstructured, error) {
	if err := l.ReadCompanion(ctx, CompanionIfAllowed); err != nil {
		return nil, err
	}
	owner.applies = true
	e, err := l.Edit(owner, claims)
	if err != nil {
		return nil, err
	}
	switch {
	case write == nil:
		expected = e.Object
	case expected == nil:
		expected = runtime.DeepCopyJSON(e.Object)
		if err := Apply(expected, claims); err != nil {
			return nil, l.failed(err)
		}
	}
	if err := e.commit(ctx, expected, write); err != nil {
		return nil, err
	}
	return l.live, nil
}

// Revert gives back what the owner displaced, field ownership included, and takes it off the record. A value that
// somebody has changed since stays, and so does one that another owner claims too.
func (l *Ledger) Revert(ctx context.Context, id string) error { return l.remove(ctx, id, true) }

// Forget takes the owner off the record and leaves its values.
func (l *Ledger) Forget(ctx context.Context, id string) error { return l.remove(ctx, id, false) }

func (l *Ledger) remove(ctx context.Context, id string, undo bool) error {
	// Another owner of the same values may be known only to the companion.
	if err := l.ReadCompanion(ctx, CompanionIfAllowed); err != nil {
		return err
	}
	entry := l.Entry(id)
	if entry == nil {
		return nil
	}
	if entry.RestInCompanion {
		if err := l.ReadCompanion(ctx, WithCompanion); err != nil {
			return err
		}
	}
	e, err := l.Edit(Owner{ID: id, Manager: entry.Manager, Subresource: entry.Subresource, NoUndo: entry.NoUndo}, nil)
	if err != nil {
		return err
	}
	if !undo {
		e.Object, e.restored, e.keepsValues = l.object, nil, true
	}
	return e.Commit(ctx, e.Object)
}

// DropFromCompanion takes the owner out of the companion of an object that is about to be deleted. The annotation stays, so
// that the write-only values are still redacted for as long as the object lingers.
func (l *Ledger) DropFromCompanion(ctx context.Context, id string) error {
	return l.saveCompanion(ctx, l.companion.without(id))
}
