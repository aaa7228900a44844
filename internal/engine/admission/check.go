package admission

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/engine/immutable"
	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
)

const (
	// mostClaims and largestPatch keep the expressions within the server's limits on their length and cost.
	mostClaims   = 100
	largestPatch = 16 << 10
	// largestExact is the largest whole number that the server takes out of CEL as a number.
	largestExact = 1<<53 - 1
)

// check refuses what cannot be enforced, and what would make the server refuse the writes that the policy has changed.
func (p Patch) check() error {
	switch {
	case p.Resource.Group == group && strings.Contains(p.Resource.Kind, "AdmissionPolicy"):
		return fmt.Errorf("no admission policy applies to a %s", p.Resource.Kind)
	case !p.Schema.IsPublished():
		return fmt.Errorf("the server publishes no schema for %s, and would refuse every write that a policy matches", p.Resource.Kind)
	case len(p.Claims) == 0:
		return errors.New("the patch is empty")
	case len(p.Claims) > mostClaims || len(record.ReceiptHeader(p.Owner, p.Resource.Kind, p.Claims)) > largestPatch:
		return fmt.Errorf("a policy takes a patch of at most %d fields and %d KiB; split it", mostClaims, largestPatch>>10)
	}
	for _, c := range p.Claims {
		for _, check := range []func(record.Claim) error{p.checkPlace, p.checkSteps, p.checkValue, p.checkRules, p.checkMutable} {
			if err := check(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// InDocument is the refusal of a path that leads into a string.
func InDocument(path objectpath.Path) error {
	at := slices.IndexFunc(path, objectpath.Step.InText)
	if at < 0 {
		return nil
	}
	return fmt.Errorf("%s is a document inside a string, which a policy cannot edit; give the whole text as a string", path[:at].Redacted())
}

func (p Patch) checkPlace(c record.Claim) error {
	object := map[string]any{"apiVersion": p.Resource.GroupVersion().String(), "kind": p.Resource.Kind}
	isRequired := slices.Contains(p.Schema.Definition(c.Path.Parent()).Required, c.Path.LastField())
	switch {
	case redact.IsSecretContent(object, c.Path):
		return fmt.Errorf("%s is a Secret's data, and anyone who may read policies would see it", c.Path.Redacted())
	case c.Path[0].Name == "status" && slices.Contains(p.Resource.Subresources, "status"):
		return fmt.Errorf("%s is written through a subresource, which the policy does not see", c.Path.Redacted())
	case c.Op != record.Present && c.Path.Equal(objectpath.Fields("metadata", "annotations")):
		return errors.New("metadata.annotations holds the original values, so it cannot be replaced whole; name its keys")
	case p.Resource.GroupResource().String() == "replicasets.apps" && c.Path.Overlaps(objectpath.Fields("spec", "template")):
		return errors.New("a Deployment makes new ReplicaSets without end if their templates are not its own; patch the Deployment")
	case c.Op == record.Absent && isRequired:
		return fmt.Errorf("%s is required, so the server would refuse every new object without it", c.Path.Redacted())
	}
	for _, requirement := range p.requirements() {
		result := labels.Set{}
		if value, isText := c.Value.(string); isText {
			result[requirement.Key()] = value
		}
		isOnLabel := c.Op != record.Present && c.Path.Contains(objectpath.Fields("metadata", "labels", requirement.Key()))
		if isOnLabel && !requirement.Matches(result) {
			return fmt.Errorf("%s takes an object out of label_selector; select by another label", c.Path.Redacted())
		}
	}
	return InDocument(c.Path)
}

func (p Patch) checkSteps(c record.Claim) error {
	for i, step := range c.Path {
		// The server puts a pointer into its JSON patch with Go's quoting.
		isAddressable := step.Name != "" && json.Valid([]byte(strconv.Quote(step.Name)))
		if step.Kind == objectpath.FieldStep && !isAddressable {
			return fmt.Errorf("a key in %q is empty or has a control character, which a policy cannot address", c.Path[:i].Redacted())
		}
		list := p.Schema.At(c.Path[:i])
		isKeyed := list.MergeKey != "" || len(list.ListKeys) > 0
		if step.Kind == objectpath.EntryStep && (isKeyed || p.lacksDefault(c.Path[:i+1])) {
			return fmt.Errorf("the server adds defaults to the entries of %s, so a policy would not find its own again; "+
				"name the fields that identify an entry in merge_lists", c.Path[:i].Redacted())
		}
	}
	return nil
}

// lacksDefault reports whether a custom kind's schema adds a field to the entry at the end of path.
func (p Patch) lacksDefault(path objectpath.Path) bool {
	entry, _ := path.Last().Entry.(map[string]any)
	for name, field := range p.Schema.Definition(path).Properties {
		if p.Schema.Custom && field.Default != nil && entry[name] == nil {
			return true
		}
	}
	return false
}

// checkValue matters because the server answers a policy's unknown field or wrong type with an internal error.
func (p Patch) checkValue(c record.Claim) error {
	if hasLargeNumber([]any{c.Value, c.Path.Last().Minimal()}) {
		return fmt.Errorf("%s has a number beyond 2^53, which a policy would turn into a string", c.Path.Redacted())
	}
	return p.Schema.Check(c.Path, c.Value, "the patch")
}

func hasLargeNumber(value any) bool {
	switch value := value.(type) {
	case int64:
		return value > largestExact || value < -largestExact
	case float64:
		return math.Abs(value) > largestExact
	case []any:
		return slices.ContainsFunc(value, hasLargeNumber)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasLargeNumber)
	}
	return false
}

// checkRules refuses a claim that a custom kind's schema ties to fields which the patch leaves to others.
func (p Patch) checkRules(c record.Claim) error {
	for depth := range len(c.Path) {
		outer := p.Schema.Definition(c.Path[:depth])
		name := c.Path[depth].Name
		isChoice := func(choice *openapi.Node) bool { return slices.Contains(choice.Required, name) }
		if slices.ContainsFunc(outer.OneOf, isChoice) && c.Op != record.Present {
			return fmt.Errorf("the CRD allows %s only in place of other fields, so the server could refuse a write that the policy has patched", c.Path[:depth+1].Redacted())
		}
		for _, rule := range outer.Rules {
			// A rule about the old value holds for no new object, and the policy changes no stored value.
			if !strings.Contains(rule.Rule, "oldSelf") && mentions(rule.Rule, c.Path[depth:]) {
				return fmt.Errorf("the CRD checks %s with the rule %q, so the server could refuse a write that the policy has patched", c.Path.Redacted(), rule.Rule)
			}
		}
	}
	return nil
}

// mentions reports whether a rule may read the value at path, which starts where the rule stands.
func mentions(rule string, path objectpath.Path) bool {
	words := regexp.MustCompile(`\w+`).FindAllString(rule, -1)
	return path[0].InList() || slices.Contains(words, path[0].Name)
}

// checkMutable refuses a field that an object would be born with for good, since no update or destroy could change it.
func (p Patch) checkMutable(c record.Claim) error {
	kind := schema.GroupKind{Group: p.Resource.Group, Kind: p.Resource.Kind}
	for _, fixed := range immutable.WithSchema(kind, p.Schema) {
		var path objectpath.Path
		for _, name := range fixed.Path {
			path = path.Field(fmt.Sprint(name))
		}
		isPodImage := kind.String() == "Pod" && c.Path.LastField() == "image"
		if path.Overlaps(c.Path) && !fixed.OptIn && !isPodImage {
			return fmt.Errorf("%s cannot change once a %s exists, so destroy could not give it back; set it where the object is made", c.Path.Redacted(), kind.Kind)
		}
	}
	return nil
}

// normalized gives the claims with their quantities as the server stores them.
func (p Patch) normalized() []record.Claim {
	claims := slices.Clone(p.Claims)
	for i, c := range claims {
		claims[i].Value = p.normalize(c.Path, c.Value)
	}
	return claims
}

func (p Patch) normalize(path objectpath.Path, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = p.normalize(path.Field(name), field)
		}
		return fields
	case []any:
		entries := make([]any, len(value))
		for i, entry := range value {
			entries[i] = p.normalize(path.Then(objectpath.Step{Kind: objectpath.EntryStep}), entry)
		}
		return entries
	}
	if value != nil && p.Schema.Definition(path).IsQuantity() {
		if quantity, err := document.ParseQuantity(fmt.Sprint(value)); err == nil {
			return quantity.String()
		}
	}
	return value
}
