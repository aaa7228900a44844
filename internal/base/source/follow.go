package source

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"terraform-provider-farrier/internal/base/document"
)

// maxDirectories limits how often a build enters a directory. Bases that share bases multiply.
const maxDirectories = 2000

var (
	errRemote = errors.New("is remote, and only local files are read; copy it into the module, as kustomize localize does, " +
		"or start it with ./ if it is a local path")
	errHelm = errors.New("kustomize does not run Helm here; render the chart with the helm_template data source, " +
		"and give its manifest to content_wo")
)

// scope is where references are written.
type scope struct {
	// dir is the resolved directory that they are relative to, and name is the file's for messages.
	dir, name string
}

// addKustomization adds a directory of objects, with all that it refers to.
func (s *snapshot) addKustomization(dir string) error {
	return s.enter(dir, func(at scope, k *types.Kustomization) error {
		if len(k.HelmCharts) > 0 {
			return fmt.Errorf("%s: %w", at.name, errHelm)
		}
		if err := s.countObjects(at.name, len(k.ConfigMapGenerator)+len(k.SecretGenerator)); err != nil {
			return err
		}
		s.setsSchema = s.setsSchema || len(k.OpenAPI) > 0
		return s.followAll(at, referencesOf(k), at.dir)
	})
}

// addPluginDirectory adds a directory whose objects configure generators or transformers for the directory user.
func (s *snapshot) addPluginDirectory(dir, user string) error {
	return s.enter(dir, func(at scope, k *types.Kustomization) error {
		// A patch or replacement could turn a checked path into a URL.
		metadataOnly := types.Kustomization{
			TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources,
			Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		}
		if !reflect.DeepEqual(*k, metadataOnly) {
			return fmt.Errorf("%s holds generators or transformers, so it may set only resources, namespace, namePrefix "+
				"and nameSuffix; write the final configurations in its files", at.name)
		}
		var found references
		found.add("resources", rolePluginFiles, k.Resources...)
		return s.followAll(at, found, user)
	})
}

func (s *snapshot) enter(dir string, visit func(scope, *types.Kustomization) error) error {
	if slices.Contains(s.open, dir) {
		return fmt.Errorf("%s includes itself", s.name(dir))
	}
	s.directories++
	if s.directories > maxDirectories {
		return fmt.Errorf("%s includes more than %d kustomizations, which is the limit", s.dir, maxDirectories)
	}
	path, kustomization, err := s.readKustomization(dir)
	if err != nil {
		return err
	}
	s.open = append(s.open, dir)
	defer func() { s.open = s.open[:len(s.open)-1] }()
	return visit(scope{dir, s.name(path)}, kustomization)
}

// followAll adds references. If they lead to configurations, the paths in those are relative to the directory user.
func (s *snapshot) followAll(at scope, found references, user string) error {
	for _, ref := range found {
		if ref.value == "" {
			continue
		}
		place := fmt.Sprintf("%s: entry %d of %s", at.name, ref.number, ref.field)
		isInline, err := s.addInline(scope{user, place}, ref)
		if err == nil && !isInline {
			err = s.addPath(scope{at.dir, place}, ref, user)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addInline checks a reference that holds its own content, and reports whether it does.
func (s *snapshot) addInline(at scope, ref reference) (bool, error) {
	if ref.role == roleInlinePatch {
		_, err := s.checkYAML(at.name, ref.value)
		return true, err
	}
	if ref.role != rolePlugins && ref.role != roleMergePatch {
		return false, nil
	}
	// A single line may be a path, which need not be valid YAML.
	if strings.ContainsAny(ref.value, "\n\r{") {
		if _, err := s.checkYAML(at.name, ref.value); err != nil {
			return false, err
		}
	} else if err := document.CheckLimits(ref.value); err != nil {
		return false, fmt.Errorf("%s: %w", at.name, err)
	}
	if ref.role == roleMergePatch {
		_, err := s.parser.RF().SliceFromBytes([]byte(ref.value))
		return err == nil, nil
	}
	if configs, err := s.parser.NewResMapFromBytes([]byte(ref.value)); err == nil {
		return true, s.addPlugins(at, configs.Resources())
	}
	return false, nil
}

func (s *snapshot) addPath(at scope, ref reference, user string) error {
	written := ref.value
	if _, path, hasKey := strings.Cut(written, "="); hasKey && ref.role == roleData {
		written = path
	}
	isURL := strings.Contains(ref.value, "://")
	if isURL || isRemote(written) {
		// A URL may hold a token, so it is not quoted.
		return fmt.Errorf("%s %w", at.name, errRemote)
	}
	path := fileIn(at.dir, written)
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.ContainsAny(ref.value, "=:\n"):
		// This may be a literal or an object in the wrong place.
		return fmt.Errorf("%s is not a file that can be read, or a complete inline object where one is allowed", at.name)
	case err != nil:
		return fmt.Errorf("%s: %w", at.name, unreadable(s.name(path), err))
	case !info.IsDir():
		return s.addFile(at.dir, path, ref.role, user)
	}
	dir, err := resolve(path)
	if err != nil {
		return err
	}
	switch ref.role {
	case roleObjects:
		return s.addKustomization(dir)
	case rolePlugins, rolePluginFiles:
		return s.addPluginDirectory(dir, user)
	}
	return fmt.Errorf("%s is the folder %s, and must be a file", at.name, s.name(dir))
}

func (s *snapshot) addFile(dir, path string, as role, user string) error {
	path, err := s.resolveBelow(dir, path)
	if err != nil {
		return err
	}
	name := s.name(path)
	text, err := s.read(path, as)
	if err != nil || as == roleData {
		return err
	}
	if as == roleEnv {
		return checkEnv(name, text)
	}
	documents, err := s.checkYAML(name, text)
	if err != nil {
		return err
	}
	switch as {
	case roleObjects:
		if err := checkNotBlank(name, text); err != nil {
			return err
		}
		return s.checkObjects(name, documents)
	case rolePlugins, rolePluginFiles:
		configs, err := s.parser.RF().SliceFromBytes([]byte(text))
		if err != nil {
			return explainKustomize(s.dir, name, err)
		}
		return s.addPlugins(scope{user, name}, configs)
	}
	return nil
}

func (s *snapshot) addPlugins(at scope, configs []*resource.Resource) error {
	for _, config := range configs {
		kind := config.GetKind()
		if config.GetApiVersion() != konfig.BuiltinPluginApiVersion {
			return fmt.Errorf("%s: %s is a plugin, and only kustomize's built-in generators and transformers are run; "+
				"build the directory yourself, and give the result to paths or content_wo", at.name, kind)
		}
		if kind == "HelmChartInflationGenerator" {
			return fmt.Errorf("%s: %w", at.name, errHelm)
		}
		var fields builtinConfig
		text, err := config.AsYAML()
		if err == nil {
			err = yaml.Unmarshal(text, &fields)
		}
		if err != nil {
			return explainKustomize(s.dir, at.name, err)
		}
		if err := s.followAll(at, fields.references(kind), at.dir); err != nil {
			return err
		}
	}
	return nil
}
