package bundle

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// Summary has the fields of each member and hook, by its kind, group, namespace and name.
type Summary map[string]Fields

// Fields has the values of an object as text, by path.
type Fields map[string]string

// Unknown is the value of a field that a plan can only say will or may change.
const Unknown = "\x00unknown"

// These fields are not the object's own.
const (
	// uidField is Unknown in a plan that may replace the object, and only then may an apply do so.
	uidField = "(uid, new if replaced)"
	// runField is the revision in which a hook last ran.
	runField = "(last run)"
)

const (
	hiddenValue  = "(secret)"
	driftedValue = "(secret, drifted)"
	// longestText keeps a dashboard out of the state and the plan.
	longestText = 16 << 10
	// longestList is far more, since a reviewer must see a role's rules, and the CLI shows only the entries that change.
	longestList = 256 << 10
	// longestKeyLine is where the keys of a list's entries become a list themselves, so that a new one stands out.
	longestKeyLine = 100
)

// leaves are the values of a manifest by path.
type leaves map[string]leaf

type leaf struct {
	value    any
	isSecret bool
	isSchema bool
}

func leavesOf(manifest map[string]any) leaves {
	ref := apply.Spec{Object: manifest}.Ref()
	f := flattener{found: leaves{}, secret: redact.Of(manifest, nil), isCRD: groupKind(ref) == crdKind}
	for name, value := range manifest {
		// The server makes data of stringData, and drift is found there.
		if name != "stringData" || !ref.IsSecret() {
			f.add(objectpath.Fields(name), value)
		}
	}
	if ref.IsSecret() {
		for key, value := range objectpath.Fields("stringData").Map(manifest) {
			f.found["data."+key] = leaf{value: base64.StdEncoding.EncodeToString(fmt.Append(nil, value)), isSecret: true}
		}
	}
	for _, implied := range []string{"kind", "metadata.name", "metadata.namespace"} {
		delete(f.found, implied)
	}
	delete(f.found, "metadata.annotations."+annotation)
	delete(f.found, "metadata.annotations."+redact.WholeAnnotation)
	return f.found
}

type flattener struct {
	found  leaves
	secret redact.Paths
	isCRD  bool
}

// add goes into maps, and into lists whose entries have keys. Any other list is one value.
func (f flattener) add(at objectpath.Path, value any) {
	isSecret := slices.ContainsFunc(f.secret, func(secret objectpath.Path) bool { return secret.Contains(at) })
	isSchema := f.isCRD && at.LastField() == "schema"
	fields, _ := value.(map[string]any)
	entries, _ := value.([]any)
	identity := objectpath.IdentityOf(at.LastField(), entries, nil)
	// A key other than a name may itself be secret.
	hasKeys := identity.ByName() || identity != nil && !isSecret

	switch {
	case len(fields) > 0 && !isSchema:
		for name, child := range fields {
			if !at.EndsInKey(name) {
				f.add(at.Field(name), child)
			}
		}
	case hasKeys:
		// The list's own leaf has the keys in their order, which may matter.
		keys := make([]string, len(entries))
		for i, entry := range entries {
			step := identity.Step(entries, i)
			keys[i] = cmp.Or(step.Label(), objectpath.Path{step}.String())
			f.add(at.Then(step), entry)
		}
		f.found[at.String()] = leaf{value: keyOrder(keys), isSecret: isSecret}
	default:
		f.found[at.String()] = leaf{value: value, isSecret: isSecret, isSchema: isSchema}
	}
}

func keyOrder(keys []string) any {
	if line := strings.Join(keys, ", "); len(line) <= longestKeyLine {
		return line
	}
	return keys
}

func (l leaf) String() string {
	if l.isSecret {
		return hiddenValue
	}
	text, isText := l.value.(string)
	longest := longestText
	if !isText {
		longest = longestList
		encoded, _ := json.Marshal(l.value) // Plain values always encode.
		text = string(encoded)
	}
	switch {
	case l.isSchema:
		return fmt.Sprintf("(a schema of %d fields, SHA-256 %.6x)", countProperties(l.value), sha256.Sum256([]byte(text)))
	case len(text) > longest:
		return fmt.Sprintf("(%d bytes, SHA-256 %.6x)", len(text), sha256.Sum256([]byte(text)))
	case !isText:
		text, _ = document.EncodeJSON(l.value) // This one leaves < and > as they are.
	}
	return text
}

func countProperties(node any) (count int) {
	fields, _ := node.(map[string]any)
	properties, _ := fields["properties"].(map[string]any)
	for _, property := range properties {
		count += 1 + countProperties(property)
	}
	for _, name := range []string{"openAPIV3Schema", "items", "additionalProperties"} {
		if fields[name] != nil {
			count += countProperties(fields[name])
		}
	}
	return count
}

func (l leaves) fields() Fields {
	fields := make(Fields, len(l)+1)
	for path, found := range l {
		fields[path] = found.String()
	}
	return fields
}

// fieldsAgainst is fields, with sign for each secret value that other does not have. It is how a change of one shows.
func (l leaves) fieldsAgainst(other leaves, sign string) Fields {
	fields := l.fields()
	for path, found := range l {
		if found.isSecret && !reflect.DeepEqual(found.value, other[path].value) {
			fields[path] = sign
		}
	}
	return fields
}

// refOf reads the key of a member or a hook. The namespace is the bundle's, for a kind whose scope was not known.
func refOf(key string, fields Fields, namespace string) kube.Ref {
	key, _, _ = strings.Cut(key, hookSuffix)
	qualifiedKind, name, _ := strings.Cut(key, " ")
	ref := kube.Ref{APIVersion: fields["apiVersion"], Kind: schema.ParseGroupKind(qualifiedKind).Kind, Name: name}
	if given, rest, found := strings.Cut(name, "/"); found {
		ref.Namespace, ref.Name = given, rest
	} else if !kube.IsBuiltInGroup(groupKind(ref).Group) {
		ref.Namespace = namespace
	}
	return ref
}

// Fill gives a planned summary with its Unknown values taken from actual. An apply must not differ from its plan, and the
// next refresh brings the rest up to date.
func (s Summary) Fill(actual Summary) Summary {
	if s == nil {
		return actual
	}
	filled := make(Summary, len(s))
	for key, planned := range s {
		filled[key] = maps.Clone(planned)
		for path, value := range planned {
			if value == Unknown {
				filled[key][path] = actual[key][path]
			}
		}
	}
	return filled
}
