package patch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// want is a claim, and the place in the patch that it comes from.
type want struct {
	record.Claim
	// source leads through the patch by keys and positions. It is nil for a claim that the patch only implies.
	source []any
}

// compiled is a patch as it applies to one object.
type compiled struct {
	wants []want
	// arrangements put the entries of lists where kubectl would, once the claims are true.
	arrangements []arrangement
	// indexes are the resolved indexes of a JSON patch. See jsonCompiler.
	indexes map[string]objectpath.Path
	// reads are the paths that a JSON patch has tested or copied from.
	reads []objectpath.Path
}

type arrangement struct {
	list    objectpath.Path
	arrange func(before, after []any) []any
}

// compiler turns the patches of a spec into claims on one object.
type compiler struct {
	compiled
	spec Spec
	// base is the object without this patch. Compiling against it gives the same claims however often it is applied.
	base map[string]any
	// schema is fetched only for a patch that needs it.
	schema func() (*openapi.Schema, error)
	// priorIndexes are the indexes of the last compilation, and claimed says whether another owner claims a path.
	priorIndexes map[string]objectpath.Path
	claimed      func(objectpath.Path) bool
	writeOnly    bool
	// forAnyObject says that base is empty, and stands for every object of the kind.
	forAnyObject bool
}

// mismatch is the error of a patch that does not fit the object as it is now, but may once others have changed it.
type mismatch struct{ error }

func (c *compiler) compile(patch any, writeOnly bool) error {
	if patch == nil {
		return nil
	}
	c.writeOnly = writeOnly
	first := len(c.wants)
	var err error
	if fields, isMap := patch.(map[string]any); isMap {
		err = c.fields(nil, nil, fields, c.base)
	} else {
		err = c.operations(patch)
	}
	if err != nil {
		return err
	}

	added := slices.Clone(c.wants[first:])
	c.wants = c.wants[:first]
	for _, w := range added {
		keep, err := c.admit(w)
		if err != nil {
			return err
		}
		if keep {
			c.wants = append(c.wants, w)
		}
	}
	for _, w := range added {
		c.mirrorAlias(w)
	}
	return nil
}

func (c *compiler) want(path objectpath.Path, source []any, op record.Op, value any) {
	c.wants = append(c.wants, want{record.Claim{Path: path, Op: op, Value: value, WriteOnly: c.writeOnly}, source})
}

// reserved are the server's and the record's. A patch may repeat them, as a pasted manifest does, but not change them.
var reserved = []objectpath.Path{
	objectpath.Fields("apiVersion"), objectpath.Fields("kind"), objectpath.Fields("metadata", "name"), objectpath.Fields("metadata", "namespace"),
	objectpath.Fields("metadata", "uid"), objectpath.Fields("metadata", "resourceVersion"), objectpath.Fields("metadata", "generation"),
	objectpath.Fields("metadata", "creationTimestamp"), objectpath.Fields("metadata", "managedFields"),
}

var subresourcePaths = map[string]objectpath.Path{"status": objectpath.Fields("status"), "scale": objectpath.Fields("spec", "replicas")}

// admit refuses a claim that no patch may make, and drops one that only repeats a reserved field.
func (c *compiler) admit(w want) (bool, error) {
	if len(w.Path) == 0 || w.Op != record.Present && w.Path.Equal(objectpath.Fields("metadata")) {
		return false, errors.New("a patch cannot replace the whole object or all of its metadata; name the fields, or use farrier_manifest")
	}
	if objectpath.Fields("metadata", "annotations", record.Annotation).Contains(w.Path) {
		return false, fmt.Errorf("the annotation %s is Farrier's own record; take it out of the patch", record.Annotation)
	}
	if slices.ContainsFunc(reserved, func(p objectpath.Path) bool { return p.Contains(w.Path) }) {
		if live, _ := w.Path.Get(c.base); w.Op == record.Equal && !c.forAnyObject && !reflect.DeepEqual(live, w.Value) {
			return false, fmt.Errorf("a patch cannot change %s; take it out of the patch", w)
		}
		return false, nil
	}
	if within, limited := subresourcePaths[c.spec.Subresource]; limited && !within.Contains(w.Path) {
		return false, fmt.Errorf("the subresource %s changes only %s, and the patch has %s; put that in a patch of its own", c.spec.Subresource, within, w)
	}
	return true, nil
}

// mirrorAlias claims both names of a pod's service account, since the server refills either from the other.
func (c *compiler) mirrorAlias(w want) {
	alias, aliased := map[string]string{"serviceAccountName": "serviceAccount", "serviceAccount": "serviceAccountName"}[w.Path.LastField()]
	if !aliased || !slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, c.spec.APIVersion) {
		return
	}
	other := w.Path.Parent().Field(alias)
	isPod := w.Path.Parent().Field("containers").Exists(c.base) || c.forAnyObject && w.Path.Parent().LastField() == "spec"
	if isPod && !slices.ContainsFunc(c.wants, func(existing want) bool { return existing.Path.Equal(other) }) {
		c.want(other, nil, w.Op, w.Value)
	}
}

func (c compiled) claims() []record.Claim {
	claims := make([]record.Claim, len(c.wants))
	for i, w := range c.wants {
		claims[i] = w.Claim
	}
	return claims
}

// apply makes every claim true of object.
func (c compiled) apply(object map[string]any) error {
	before := make([][]any, len(c.arrangements))
	for i, a := range c.arrangements {
		before[i], _ = runtime.DeepCopyJSONValue(a.list.List(object)).([]any)
	}
	if err := record.Apply(object, c.claims()); err != nil {
		return mismatch{err}
	}
	for i, a := range c.arrangements {
		if after := a.list.List(object); len(after) > 1 {
			if err := a.list.Set(object, a.arrange(before[i], after)); err != nil {
				return err
			}
		}
	}
	return nil
}
