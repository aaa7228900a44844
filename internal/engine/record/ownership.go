package record

import (
	"maps"
	"slices"
	"strings"

	objectpath "terraform-provider-farrier/internal/engine/path"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// fieldSet is a tree in the FieldsV1 format of managedFields. An empty one is a leaf, and "." marks a branch that is
// itself owned.
type fieldSet = map[string]any

// owner is a field manager with the part of its fields that a claim displaced.
type owner struct {
	Manager     string   `json:"manager"`
	Operation   string   `json:"operation"`
	APIVersion  string   `json:"apiVersion"`
	Subresource string   `json:"subresource,omitempty"`
	Fields      fieldSet `json:"fields"`
}

const (
	applyOperation  = "Apply"
	updateOperation = "Update"
)

var managedFields = objectpath.Fields("metadata", "managedFields")

func managedFieldsOf(object map[string]any) []any {
	value, _ := managedFields.Get(object)
	entries, _ := value.([]any)
	return entries
}

func ownerOf(entry any) owner {
	fields, _ := entry.(map[string]any)
	text := func(name string) string { s, _ := fields[name].(string); return s }
	set, _ := fields["fieldsV1"].(fieldSet)
	return owner{text("manager"), text("operation"), text("apiVersion"), text("subresource"), set}
}

// same follows the API server, which keeps one entry for an applier but one for each version of an updater.
func (o owner) same(other owner) bool {
	return o.Manager == other.Manager && o.Operation == other.Operation && o.Subresource == other.Subresource &&
		(o.Operation == applyOperation || o.APIVersion == other.APIVersion)
}

func (h *Entry) writesAs(o owner) bool {
	return o.Manager == h.Manager && (o.Operation == updateOperation || h.Applies)
}

// foreignManagers are the managers of path, other than those of the holders.
func (r record) foreignManagers(object map[string]any, path objectpath.Path) []owner {
	var managers []owner
	for _, entry := range managedFieldsOf(object) {
		o := ownerOf(entry)
		if len(o.Fields) == 0 || slices.ContainsFunc(r, func(h *Entry) bool { return h.writesAs(o) && !h.NoUndo }) {
			continue
		}
		if o.Fields, _ = cut(o.Fields, object, path); o.Fields != nil {
			managers = append(managers, o)
		}
	}
	return managers
}

// AppliedOnlyBy reports whether path is owned by a server-side apply of the manager, and by nobody else.
func (l *Ledger) AppliedOnlyBy(manager string, path objectpath.Path) bool {
	managers := l.whole.foreignManagers(l.object, path)
	return len(managers) == 1 && managers[0].Manager == manager && managers[0].Operation == applyOperation
}

// originalManagers adds those that other claims have displaced from path, as one on the same atomic list does.
func (r record) originalManagers(object map[string]any, path objectpath.Path) []owner {
	managers := r.foreignManagers(object, path)
	for _, h := range r {
		for _, c := range h.Claims {
			for _, o := range c.Managers {
				if o.Fields, _ = cut(o.Fields, object, path); o.Fields == nil {
					continue
				}
				if i := slices.IndexFunc(managers, o.same); i >= 0 {
					managers[i].Fields = unite(managers[i].Fields, o.Fields)
				} else {
					managers = append(managers, o)
				}
			}
		}
	}
	return managers
}

// cut divides set into what concerns path and the rest. Either is nil if it has nothing. value is what set describes.
func cut(set fieldSet, value any, path objectpath.Path) (inside, rest fieldSet) {
	if len(path) == 0 || len(set) == 0 {
		return set, nil
	}
	child, found := path[0].Get(value)
	if !found && path[0].InList() {
		child = path[0].Minimal()
	}
	name := memberName(set, path[0], child)
	branch, isMember := set[name].(fieldSet)
	if !isMember {
		return nil, set
	}
	below := path[1:]
	if member, _ := parseMember(name); len(below) == 1 && member.Key[below[0].Name] != nil {
		// To the server, an entry whose key changes is another entry.
		below = nil
	}
	branchInside, branchRest := cut(branch, child, below)
	if branchInside == nil {
		return nil, set
	}

	inside, rest = fieldSet{name: branchInside}, maps.Clone(set)
	if self, owned := set["."]; owned {
		inside["."] = self
	}
	if rest[name] = branchRest; branchRest == nil {
		delete(rest, name)
	}
	if len(rest) == 0 || len(rest) == 1 && rest["."] != nil {
		rest = nil
	}
	return inside, rest
}

func memberName(set fieldSet, step objectpath.Step, entry any) string {
	if step.Kind == objectpath.FieldStep {
		return "f:" + step.Name
	}
	for name := range set {
		if member, ok := parseMember(name); ok && member.InList() && member.Matches(entry) {
			return name
		}
	}
	return ""
}

func parseMember(name string) (objectpath.Step, bool) {
	switch prefix, rest, _ := strings.Cut(name, ":"); prefix {
	case "f":
		return objectpath.Step{Name: rest}, true
	case "k":
		step := objectpath.Step{Kind: objectpath.KeyStep}
		err := kjson.Unmarshal([]byte(rest), &step.Key)
		return step, err == nil
	case "v":
		step := objectpath.Step{Kind: objectpath.EntryStep}
		err := kjson.Unmarshal([]byte(rest), &step.Entry)
		return step, err == nil
	}
	return objectpath.Step{}, false
}

func unite(a, b fieldSet) fieldSet {
	united := fieldSet{}
	maps.Copy(united, a)
	for name, member := range b {
		theirs, _ := member.(fieldSet)
		ours, shared := united[name].(fieldSet)
		if shared && (len(ours) == 0) != (len(theirs) == 0) {
			theirs = unite(theirs, fieldSet{".": fieldSet{}})
		}
		united[name] = unite(ours, theirs)
	}
	return united
}

// AppliedClaims compiles what a manager has applied to object into claims on the values that object has.
func AppliedClaims(object map[string]any, manager string) []Claim {
	var claims []Claim
	var walk func(path objectpath.Path, set fieldSet)
	walk = func(path objectpath.Path, set fieldSet) {
		before := len(claims)
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if step, ok := parseMember(name); ok && (step.Kind != objectpath.FieldStep || !path.EndsInKey(step.Name)) {
				branch, _ := set[name].(fieldSet)
				walk(path.Then(step), branch)
			}
		}
		value, found := path.Get(object)
		if len(claims) > before || len(path) == 0 || !found {
			return
		}
		if _, isMap := value.(map[string]any); isMap && (objectpath.IsEmpty(value) || path[len(path)-1].Kind == objectpath.KeyStep) {
			claims = append(claims, Claim{Path: path, Op: Present})
		} else {
			claims = append(claims, Claim{Path: path, Value: value})
		}
	}
	for _, entry := range managedFieldsOf(object) {
		if o := ownerOf(entry); o.Manager == manager && o.Operation == applyOperation && o.Subresource == "" {
			walk(nil, o.Fields)
		}
	}
	return claims
}
