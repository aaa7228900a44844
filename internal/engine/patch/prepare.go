package patch

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// job is one patch on one object.
type job struct {
	engine *Engine
	client *kube.Client
	state  State
	spec   Spec
	owner  record.Owner
	ledger *record.Ledger

	compiled
	edit *record.Edit
	// result is the object as the edit will leave it.
	result   map[string]any
	warnings []run.Warning
	// unchecked is set by a plan whose change the server has not validated.
	unchecked *apply.Unchecked
}

func (j *job) failed(err error) error {
	return fmt.Errorf("cluster %q: cannot patch %s: %w", j.client.Name(), kube.RefOf(j.ledger.Live()), err)
}

// compile leaves out the write-only patch if the owner keeps what it wrote.
func (j *job) compile(ctx context.Context) error {
	base, err := j.ledger.Without(j.owner.ID)
	if err != nil {
		return err
	}
	c := &compiler{
		spec: j.spec, base: base, compiled: compiled{indexes: map[string]objectpath.Path{}},
		schema:  sync.OnceValues(func() (*openapi.Schema, error) { return openapi.Get(ctx, j.client, j.spec.APIVersion, j.spec.Kind) }),
		claimed: func(path objectpath.Path) bool { return j.ledger.ClaimedByOthers(j.owner.ID, path) },
	}
	entry := j.ledger.Entry(j.owner.ID)
	if entry != nil {
		c.priorIndexes = entry.ResolvedIndexes
	}
	if err := c.compile(j.spec.Patch, false); err != nil {
		return j.failed(err)
	}
	if !j.owner.KeepWriteOnly {
		if err := c.compile(j.spec.WriteOnly, true); err != nil {
			return j.failed(err)
		}
	} else if j.spec.WriteOnly != nil {
		// Any of the prior indexes may be the write-only patch's.
		for key, path := range c.priorIndexes {
			if c.indexes[key] == nil {
				c.indexes[key] = path
			}
		}
	}
	j.compiled, j.owner.ResolvedIndexes, j.owner.Reads = c.compiled, c.indexes, c.reads
	j.owner.Inherited = j.inherited()
	return nil
}

// inherited gives the fields and entries that the predecessor added, which its own destroy would have removed.
func (j *job) inherited() []objectpath.Path {
	if j.state.Predecessor == "" {
		return nil
	}
	var paths []objectpath.Path
	for _, w := range j.wants {
		path := w.Path
		for i, step := range w.Path {
			if step.InList() {
				path = w.Path[:i+1]
			}
		}
		// Taints are an atomic list, whose last writer owns them all, so managedFields cannot say.
		isTaint := j.spec.Kind == "Node" && objectpath.Fields("spec", "taints").Contains(path)
		if isTaint || j.ledger.AppliedOnlyBy(j.state.Predecessor, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// draft makes the edit, without asking the server what it would make of it.
func (j *job) draft() (err error) {
	j.edit, err = j.ledger.Edit(j.owner, j.claims())
	if err != nil {
		return err
	}
	err = j.apply(j.edit.Object)
	if err == nil && j.owner.KeepWriteOnly {
		err = j.ledger.CopyWriteOnly(j.owner.ID, j.edit.Object)
	}
	if err != nil {
		return j.failed(err)
	}
	j.result = j.edit.Object
	return nil
}

// prepare works out the edit and its result, and writes nothing.
func (j *job) prepare(ctx context.Context) error {
	j.owner.KeepWriteOnly = j.spec.WriteOnly != nil && !j.ledger.IsWriteOnlyStale(j.owner)
	if err := j.compile(ctx); err != nil {
		return err
	}
	if err := j.checkEnforceable(); err != nil {
		return j.failed(err)
	}
	if err := j.draft(); err != nil {
		return err
	}
	if err := j.checkEffective(ctx); err != nil {
		return j.failed(err)
	}
	if j.storedAsSent() {
		return nil
	}
	result, err := j.edit.DryRun(ctx)
	if err != nil {
		return j.explain(ctx, err)
	}
	normalized := j.normalizeEntries(result)
	claimedDefaults := j.claimDefaults(result)
	if normalized || claimedDefaults {
		if err := j.draft(); err != nil {
			return err
		}
		result, err = j.edit.DryRun(ctx)
		if err != nil {
			return err
		}
	}
	j.result = result
	return nil
}

// checkEffective refuses what the server would silently ignore, or what would never settle.
func (j *job) checkEffective(ctx context.Context) error {
	resource, err := j.client.Resource(ctx, j.spec.APIVersion, j.spec.Kind)
	if err != nil {
		return err
	}
	inStatus := slices.ContainsFunc(j.wants, func(w want) bool { return w.Path[0].Name == "status" && w.Op == record.Equal })
	selector, err := labels.Parse(j.spec.Selector)
	switch subresource := j.spec.Subresource; {
	case err != nil:
		return err
	case subresource != "" && !slices.Contains(resource.Subresources, subresource):
		return fmt.Errorf("the kind has no subresource %s", subresource)
	case subresource == "" && inStatus && slices.Contains(resource.Subresources, "status"):
		return fmt.Errorf(`the server ignores a change to status unless subresource = "status"`)
	case subresource == "scale" && !subresourcePaths["scale"].Exists(j.ledger.Object()):
		return fmt.Errorf("it does not keep its scale in spec.replicas; patch its own field, without subresource")
	case !selector.Matches(labels.Set((&unstructured.Unstructured{Object: j.result}).GetLabels())):
		return fmt.Errorf("the patch takes it out of label_selector, so every other apply would undo it; select by another label")
	}
	return nil
}

// droppedEntryWarnings warns of each list that loses entries which are not the patch's own.
func (j *job) droppedEntryWarnings() []run.Warning {
	var warnings []run.Warning
	for _, w := range j.wants {
		if _, isList := w.Value.([]any); !isList || j.ledger.Holds(j.owner.ID, w.Path) {
			continue
		}
		kept, lost := w.Path.List(j.result), 0
		for _, entry := range w.Path.List(j.ledger.Object()) {
			if !slices.ContainsFunc(kept, func(other any) bool { return reflect.DeepEqual(entry, other) }) {
				lost++
			}
		}
		if lost > 0 {
			warnings = append(warnings, run.Warning{Summary: "The patch drops list entries", Detail: fmt.Sprintf("In cluster %q the patch replaces the whole list %s of %s, and so drops %d of the entries that are there. "+
				"To own only your entries, name the list in merge_lists.", j.client.Name(), w.Path.Redacted(), kube.RefOf(j.ledger.Live()), lost)})
		}
	}
	return warnings
}
