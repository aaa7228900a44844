package source

import (
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// role is what kustomize does with a reference.
type role int

const (
	roleObjects     role = iota // a file of objects, or a directory to build
	rolePlugins                 // configurations of generators or transformers: inline, a file or a directory
	rolePluginFiles             // the same within such a directory, where none is inline
	roleMergePatch              // a strategic merge patch: inline or a file
	roleYAML                    // any other YAML or JSON file
	roleInlinePatch             // YAML or JSON, and never a file
	roleEnv                     // a file of key=value lines
	roleData                    // a file whose bytes become a value, as "path" or "key=path"
)

// reference is a value that kustomize may load or parse. This file must list every field that holds one: when
// kustomize is upgraded, look for new callers of its loader's Load and New.
type reference struct {
	field string
	// number counts the field's references from 1.
	number int
	role   role
	value  string
}

type references []reference

func (r *references) add(field string, as role, values ...string) {
	for _, value := range values {
		number := 1
		if last := len(*r) - 1; last >= 0 && (*r)[last].field == field {
			number = (*r)[last].number + 1
		}
		*r = append(*r, reference{field, number, as, value})
	}
}

func (r *references) addPatches(field string, patches []types.Patch) {
	for _, patch := range patches {
		r.add(field, roleYAML, patch.Path)
	}
	for _, patch := range patches {
		r.add(field+".patch", roleInlinePatch, patch.Patch)
	}
}

func (r *references) addGenerator(field string, sources types.KvPairSources) {
	r.add(field+".files", roleData, sources.FileSources...)
	r.add(field+".envs", roleEnv, sources.EnvSources...)
	r.add(field+".env", roleEnv, sources.EnvSource)
}

// referencesOf takes a kustomization after FixKustomization, which has moved bases into resources.
func referencesOf(k *types.Kustomization) references {
	var found references
	found.add("resources", roleObjects, k.Resources...)
	found.add("components", roleObjects, k.Components...)
	found.add("generators", rolePlugins, k.Generators...)
	found.add("transformers", rolePlugins, k.Transformers...)
	found.add("validators", rolePlugins, k.Validators...)
	found.add("crds", roleYAML, k.Crds...)
	found.add("configurations", roleYAML, k.Configurations...)
	found.add("openapi", roleYAML, k.OpenAPI["path"])
	found.addPatches("patches", k.Patches)
	found.addPatches("patchesJson6902", k.PatchesJson6902) //nolint:staticcheck // Users still write it.
	for _, patch := range k.PatchesStrategicMerge {        //nolint:staticcheck // Users still write it.
		found.add("patchesStrategicMerge", roleMergePatch, string(patch))
	}
	for _, replacement := range k.Replacements {
		found.add("replacements", roleYAML, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		found.addGenerator("configMapGenerator", generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		found.addGenerator("secretGenerator", generator.KvPairSources)
	}
	return found
}

// builtinConfig has the fields of all built-in generators and transformers that hold references.
type builtinConfig struct {
	types.KvPairSources
	Path           string                   `json:"path"`
	Paths          []string                 `json:"paths"`
	TargetFilePath string                   `json:"targetFilePath"`
	Replacements   []types.ReplacementField `json:"replacements"`
	Patch          string                   `json:"patch"`
	Patches        string                   `json:"patches"`
	JSONOp         string                   `json:"jsonOp"`
}

func (c builtinConfig) references(kind string) references {
	var found references
	found.addGenerator(kind, c.KvPairSources)
	found.add(kind+".path", roleYAML, c.Path)
	found.add(kind+".paths", roleMergePatch, c.Paths...)
	found.add(kind+".targetFilePath", roleYAML, c.TargetFilePath)
	found.add(kind+".patch", roleInlinePatch, c.Patch)
	found.add(kind+".patches", roleInlinePatch, c.Patches)
	found.add(kind+".jsonOp", roleInlinePatch, c.JSONOp)
	for _, replacement := range c.Replacements {
		found.add(kind+".replacements", roleYAML, replacement.Path)
	}
	return found
}

// remote matches all that kustomize would download or clone: a URL, user@host:repo, and github.com/org/repo.
var remote = regexp.MustCompile(`(?s)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[/:]|github\.com[/:])`)

func isRemote(reference string) bool { return remote.MatchString(strings.ToLower(reference)) }
