package source

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// safeCauses matches the parts of kustomize's errors that hold no value: fixed phrases, with an object's id or a
// field's name. The rest may quote whole objects, patches and literals, so what is not listed here is left out.
// Of a pattern with groups, only those are kept.
var safeCauses = sync.OnceValue(func() *regexp.Regexp {
	const id = `[\w.\[\]/:-]*[\w\]]`
	const quoted = `\\*["'` + "`" + `]` + id + `\\*["'` + "`" + `]`
	return regexp.MustCompile(strings.Join([]string{
		// The kustomization.
		`unknown field ` + quoted,
		`cannot unmarshal \w+ into Go (?:struct field [\w.]+|value) of type ` + id,
		`kind should be Kustomization or Component`,
		`apiVersion for \w+ should be ` + id,
		`expected kind (?:!= )?'Component'`,
		`cycle detected`, `cannot be absolute`, `is ambiguous`,
		`the field 'sortOptions[\w.]*'`,
		`unable to load builtin ` + id,
		`invalid schema file`, `the specified OpenAPI version is not built in`,
		`builtin version and custom schema provided`,

		// Objects.
		`merging resources from '[^'\n]+'`,
		`may not add resource with an already registered id: ` + id,
		`missing (?:kind|metadata\.name|Resource metadata)`,
		`invalid document separator`, `wrong node kind`, `unsupported type`,
		`namespace transformation produces ID conflict`,
		`found multiple possible referrals`,
		`considering field ` + quoted + ` of object ` + id,

		// Generators.
		`invalid literal source`, `expected key=value`,
		id + ` illegally repeats the key ` + quoted,
		`a configmap must have a name`,
		`key name or file path contains '='`,
		`resid\.Gvk\{[^}]*Kind:\\*"(\w+)[^}]*\}, Name:(` + quoted + `)`,
		`does not exist; cannot merge or replace`, `behavior must be merge or replace`,

		// Patches.
		`(?:no|multiple) matches for (?:Id|selector) ` + id,
		`no resource matches strategic merge patch`,
		`failed to find unique target for patch`,
		`unable to parse SM or JSON patch`, `patch appears to be empty`,
		`must specify (?:a target for (?:JSON )?patch|one of patch and path|the target name|at least one target)`,
		`patch and path can't be set at the same time`,
		`Multiple Strategic-Merge Patches in one`,
		`\w+ operation does not apply`, `doc is missing (?:path|key|from path|destination path): \\*"?` + id + `\\*"?`,
		`testing value ` + id + ` failed`, `invalid index referenced`, `unknown patch strategy`,

		// Replacements, replicas and variables.
		`nothing selected by ` + id,
		`fieldPath ` + quoted + ` is missing for replacement source ` + id,
		`unable to find (?:or create )?field (?:` + quoted + ` in replacement target|in structured data)`,
		`replacements must specify a source`, `target must specify resources to select`,
		`options\.index -?\d+ is out of bounds`, `delimiter option can only be used with scalar nodes`,
		`resource with name ` + id + ` does not match a config`,
		`cannot be mapped to a field`, `field specified in var`, `not found in corresponding resource`,
	}, "|"))
})

// explain rewords an error of the build, naming the innermost directory that it mentions.
func (s *snapshot) explain(err error) error {
	place := s.root
	for _, match := range regexp.MustCompile(`(?:of|from|for) path '([^'\n]+)'`).FindAllStringSubmatch(err.Error(), -1) {
		if isFolder(match[1]) {
			place = match[1]
		}
	}
	return explainKustomize(s.dir, s.name(place), err)
}

// explainKustomize does not wrap the error, so that no caller can reach its text.
func explainKustomize(dir, place string, err error) error {
	var causes []string
	for _, match := range safeCauses().FindAllStringSubmatch(err.Error(), 5) {
		groups := strings.TrimSpace(strings.Join(match[1:], " "))
		causes = append(causes, cmp.Or(groups, match[0]))
	}
	cause := cmp.Or(strings.Join(causes, ": "), "kustomize failed")
	return fmt.Errorf("%s: %s; for the whole message, which may quote Secrets, run kubectl kustomize on %s",
		place, strings.ReplaceAll(cause, `\`, ""), dir)
}
