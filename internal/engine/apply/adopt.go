package apply

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// adopt writes over an object that the resource did not create. If an entry with the same spec is that of a killed run
// which the user resumes, the adoption takes its field manager.
func (c *creation) adopt(ctx context.Context, prior State, live *unstructured.Unstructured) error {
	prior.Adopted = true
	view, err := OpenView(ctx, c.client, prior, live)
	if err != nil {
		return err
	}
	otherOwner := OwnerOf(live)
	for _, entry := range view.ledger.WithSameSpec(prior.Owner, c.spec.digest()) {
		if run.Resumes(entry.ID) {
			prior.Manager = entry.Manager
		} else {
			otherOwner = entry.ID
		}
	}
	w := newWrite(c.client, c.ref, prior, c.spec)
	w.view = view
	err = c.writeOver(ctx, w, live)
	sharedWithAnotherRun := otherOwner != "" && run.ResumeAdvice(otherOwner) != ""
	if err == nil && sharedWithAnotherRun {
		c.result.Warnings = []string{fmt.Sprintf("On cluster %q, another Farrier resource has created or adopted %s too. "+
			"What they share stays until the last of them is destroyed.\n\n%s", c.client.Name(), c.ref, run.ShareAdvice(otherOwner))}
	}
	return err
}

var derivedManager = regexp.MustCompile(`^` + kube.DefaultFieldManager + `-[a-z0-9]{8}$`)

// adoptionManager is an adoption's default field manager. Two appliers under one name would erase each other's fields,
// and the object's owner may be Farrier too. An adoption that resumes a killed create keeps that create's manager.
func (s State) adoptionManager() string {
	if derivedManager.MatchString(s.Manager) {
		return s.Manager
	}
	return fmt.Sprintf("%s-%.8s", kube.DefaultFieldManager, s.Owner)
}

// dryRunAdoption gives the object as the write of an adopted one will leave it, and the claims that it makes. Only the
// server knows which lists it merges by entry, and so what the write will displace.
func (w *write) dryRunAdoption(ctx context.Context, body *unstructured.Unstructured, rewrite bool) (map[string]any, []record.Claim, error) {
	full, emptied := w.keepingEmptied(body, w.view.ledger.Live())
	reply, err := w.client.Apply(ctx, full, w.options(true, true))
	if isInvalid(err) {
		return nil, nil, w.evictForAdoption(ctx, full, err)
	} else if err != nil {
		return nil, nil, err
	}

	claims := w.adoptionClaims(reply.Object, w.sentWriteOnlyPaths(rewrite))
	for _, path := range emptied {
		claims = slices.DeleteFunc(claims, func(c record.Claim) bool { return path.Contains(c.Path) })
		empty, wanted := path.Get(body.Object)
		if !wanted {
			continue
		}
		claims = append(claims, record.Claim{Path: path, Op: record.Present})
		if err := path.Set(reply.Object, empty); err != nil {
			return nil, nil, err
		}
	}
	return reply.Object, claims, nil
}

// adoptionClaims claims all that the write's manager owns in object. A value that contains a write-only one is
// write-only as a whole, and so is a list entry whose keys come from the write-only values.
func (w *write) adoptionClaims(object map[string]any, writeOnly []objectpath.Path) []record.Claim {
	claims := record.AppliedClaims(object, w.state.Manager)
	for i, c := range claims {
		_, isPlain := c.Path.Get(w.state.Applied)
		hasWriteOnlyKeys := c.Op == record.Present && !isPlain && !identityAt(c.Path).ByName()
		overlaps := func(path objectpath.Path) bool { return path.OverlapsIn(c.Path, object) }
		hasValue := c.Op == record.Equal || hasWriteOnlyKeys
		claims[i].WriteOnly = hasValue && slices.ContainsFunc(writeOnly, overlaps)
	}
	return claims
}

// evictForAdoption evicts from an adopted object what the refusal is about, and asks for another attempt, which reads
// the record again.
func (w *write) evictForAdoption(ctx context.Context, body *unstructured.Unstructured, refusal error) error {
	live := w.view.ledger.Live()
	evicted, err := w.evictions(ctx, body, live, refusal)
	if len(evicted) == 0 {
		return cmp.Or(err, refusal)
	}
	if _, err := w.evict(ctx, live, evicted); err != nil {
		return err
	}
	return retry.Later(refusal)
}

// keepingEmptied gives body with the live entries of the maps and lists that it empties, and the paths of those. In an
// adopted object the record takes such entries away before the apply, which a dry run cannot imitate.
func (w *write) keepingEmptied(body, live *unstructured.Unstructured) (*unstructured.Unstructured, []objectpath.Path) {
	result := w.simulate(body, live, nil)
	if !result.needsDirectWrite() {
		return body, nil
	}
	full := body.DeepCopy()
	for _, path := range result.emptied {
		value, _ := path.Get(live.Object)
		_ = path.Set(full.Object, runtime.DeepCopyJSONValue(value)) // The simulation has just walked this path.
	}
	return full, result.emptied
}
