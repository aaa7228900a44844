package source_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"terraform-provider-farrier/acctest/tools"
	"terraform-provider-farrier/internal/base/source"
)

const secretObject = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: " + secret + "}\n"

var overlay = files{
	"base/kustomization.yaml": "resources: [app.yaml]\nconfigMapGenerator:\n- {name: settings, envs: [app.env]}\n",
	"base/app.env":            "A=1\n# comment\nB=two\n",
	"base/app.yaml": `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, labels: &labels {app: a}}
spec:
  template:
    metadata: {labels: *labels}
    spec:
      containers:
      - {name: app, image: app, args: [yes, "0644"], envFrom: [configMapRef: {name: settings}]}
---
apiVersion: v1
kind: Service
metadata: {name: app}
`,
	"extra/kustomization.yaml":  "kind: Component\nsecretGenerator:\n- {name: key, files: [id=key.txt]}\n",
	"extra/key.txt":             "line one\nline two\n",
	"shared/kustomization.yaml": "resources: [patcher.yaml]\n",
	"shared/patcher.yaml":       "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: ops.json, target: {kind: Service}}\n",
	"prod/ops.json":             `[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]`,
	"prod/patch.yaml":           "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec: {template: {spec: {containers: [{name: side, image: s}]}}}\n",
	"prod/kustomization.yaml": `resources: [../base]
components: [../extra]
namespace: prod
namePrefix: p-
labels: [{pairs: {tier: prod}, includeSelectors: true}]
images: [{name: app, newTag: "2"}]
replicas: [{name: app, count: 0}]
patches: [path: patch.yaml]
configMapGenerator: [{name: settings, behavior: merge, literals: [C=3]}]
replacements:
- source: {kind: Service}
  targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.hostname], options: {create: true}}]
transformers:
- ../shared
- "{apiVersion: builtin, kind: SuffixTransformer, metadata: {name: s}, suffix: -x, fieldSpecs: [{path: metadata/name}]}"
`,
}

func objectsOf(t *testing.T, documents []source.Document, err error) (objects []map[string]any) {
	t.Helper()
	must(t, err)
	for _, found := range documents {
		objects = append(objects, found.Object)
	}
	return objects
}

func TestKustomizeBuildsWhatKubectlBuilds(t *testing.T) {
	kubectl := tools.Kubectl.Require(t)
	for name, save := range map[string]func(string) string{
		"LF":           func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"own origins": func(text string) string {
			return strings.Replace(text, "namespace: prod", "buildMetadata: [originAnnotations]", 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := maps.Clone(overlay)
			for name, text := range tree {
				tree[name] = save(text)
			}
			inFolder(t, tree)
			command := exec.Command(kubectl, "kustomize", "prod")
			command.Env, command.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
			output, err := command.Output()
			must(t, err)
			printed, err := source.Content("kubectl", string(output))
			want := objectsOf(t, printed, err)

			built, err := source.Kustomize("prod")
			if diff := cmp.Diff(want, objectsOf(t, built, err)); diff != "" {
				t.Error(diff)
			}
			// The Service lost its origin to the patch that replaced its annotations.
			wantPlaces(t, built, err, "base/kustomization.yaml", "extra/kustomization.yaml", "prod", "base/app.yaml")
		})
	}
}

func TestKustomizeLosesNoDocumentOfAUTF16File(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(overlay["base/app.yaml"])
	must(t, err)
	inFolder(t, files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": text})
	built, err := source.Kustomize(".")
	wantPlaces(t, built, err, "a.yaml", "a.yaml")
}

func TestKustomizeFetchesNothingAndRunsNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	programs := t.TempDir()
	for _, name := range []string{"git", "helm", "plugin"} {
		must(t, os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\n: > "+programs+"/ran\n"), 0o700))
	}
	t.Setenv("PATH", programs)
	refused := func(tree files, want string) {
		t.Helper()
		for name, text := range tree {
			tree[name] = strings.NewReplacer("URL", server.URL+"/org/"+secret, "HOST", server.Listener.Addr().String()).Replace(text)
		}
		tree["top/kustomization.yaml"] = "resources: [../a]"
		inFolder(t, tree)
		_, err := source.Kustomize("top")
		wantError(t, err, want)
	}

	for _, text := range []string{
		"resources: [URL]", "Resources: [URL]", "bases: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]",
		"generators: [URL]", "transformers: [URL]", "validators: [URL]", "openapi: {path: URL}", "replacements: [path: URL]",
		"patches: [path: URL]", "patchesJson6902: [path: URL]", "patchesStrategicMerge: [URL]",
		"configMapGenerator: [files: [URL]]", "configMapGenerator: [files: [key=URL]]", "configMapGenerator: [env: URL]",
		"secretGenerator: [envs: [URL]]", "resources: [git::URL]", "resources: [HTTP://HOST/a]",
		"resources: [ssh://git@HOST/a/b]", "components: [git@127.0.0.1:a/b]", "resources: [file:///a/b]",
	} {
		refused(files{"a/kustomization.yaml": text}, "is remote")
	}
	for fields, want := range map[string]string{
		"builtin, kind: PatchTransformer, path: URL":                       "is remote",
		"builtin, kind: PatchTransformer, PATH: URL":                       "is remote",
		"builtin, kind: PatchJson6902Transformer, path: URL":               "is remote",
		"builtin, kind: PatchStrategicMergeTransformer, paths: [URL]":      "is remote",
		"builtin, kind: ReplacementTransformer, replacements: [path: URL]": "is remote",
		"builtin, kind: ValueAddTransformer, targetFilePath: URL":          "is remote",
		"builtin, kind: ConfigMapGenerator, files: [key=URL]":              "is remote",
		"builtin, kind: SecretGenerator, envs: [URL]":                      "is remote",
		"builtin, kind: HelmChartInflationGenerator, name: c, repo: URL":   "helm_template",
		"example.com/v1, kind: plugin":                                     "is a plugin",
	} {
		config := "{metadata: {name: c}, apiVersion: " + fields + "}"
		list := "{apiVersion: v1, kind: List, items: [" + config + "]}"
		refused(files{"a/kustomization.yaml": "transformers: ['" + config + "']"}, want)
		refused(files{"a/kustomization.yaml": "generators: [c.yaml]", "a/c.yaml": list}, want)
		refused(files{"a/kustomization.yaml": "validators: [../b]", "b/kustomization.yaml": "resources: [c.yaml]", "b/c.yaml": config}, want)
	}
	refused(files{"a/kustomization.yaml": "helmCharts: [{name: c, repo: URL}]"}, "helm_template")
	refused(files{
		"a/kustomization.yaml": "transformers: [../b]",
		"b/kustomization.yaml": "resources: [c.yaml]\npatches: [{target: {name: c}, patch: '- {op: add, path: /path, value: URL}'}]",
		"b/c.yaml":             "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: c}}",
	}, "may set only resources")
	_, err := source.Kustomize(server.URL + "/org/" + secret)
	wantError(t, err, "is remote")

	if _, err := os.Stat(filepath.Join(programs, "ran")); err == nil || requests.Load() > 0 {
		t.Errorf("a program ran (%t), or the server got requests (%d)", err == nil, requests.Load())
	}
}

func TestKustomizeErrorsKeepTheCauseAndQuoteNoValue(t *testing.T) {
	tree := files{
		"top/kustomization.yaml": "resources: [../a]",
		"outside.yaml":           secretObject,
		"a/s.yaml":               secretObject,
		"a/blank.yaml":           "",
		"a/twin.yaml":            secretObject,
		"a/unnamed.yaml":         secretObject + "---\n" + strings.Replace(secretObject, "name: s", "", 1),
		"a/stream.json":          jsonPod + jsonPod,
		"a/latin.env":            "A=" + secret + "\xe9",
		"a/long.env":             "A=1\nB=" + strings.Repeat(secret, 10000),
	}
	const patched = "resources: [s.yaml]\npatches:\n- "
	for text, want := range map[string]string{
		"":                               "a/kustomization.yaml is empty",
		"resource: [" + secret + "]":     `a/kustomization.yaml: unknown field "resource"`,
		"resources: [gone.yaml]":         "entry 1 of resources: cannot read a/gone.yaml",
		"resources: [blank.yaml]":        "a/blank.yaml is empty",
		"resources: [../top]":            "top includes itself",
		"resources: [../outside.yaml]":   "outside.yaml is not in or below a",
		"resources: [unnamed.yaml]":      "a/unnamed.yaml:6: metadata.name is missing",
		"resources: [stream.json]":       "a/stream.json: kustomize needs a line with ---",
		"resources: [s.yaml, twin.yaml]": "a: merging resources from 'twin.yaml': may not add resource with an already registered id: Secret.v1.[noGrp]/s.[noNs]",

		"secretGenerator: [{name: g, literals: [" + secret + "]}]":        "invalid literal source",
		"secretGenerator: [{name: g, literals: [a=" + secret + ", a=b]}]": "repeats the key `a`",
		"secretGenerator: [{name: g, files: [a=" + secret + "]}]":         "entry 1 of secretGenerator.files is not a file",
		"secretGenerator: [{name: g, envs: [latin.env]}]":                 "a/latin.env: the text is not valid UTF-8",
		"secretGenerator: [{name: g, envs: [long.env]}]":                  "a/long.env:2:",
		"secretGenerator: [{name: g, behavior: merge}]":                   `Secret "g": does not exist`,
		"patchesStrategicMerge: ['stringData: " + secret + "']":           "entry 1 of patchesStrategicMerge is not a file",
		"patches: [path: s.yaml]":                                         "no matches for Id Secret.v1.[noGrp]/s.[noNs]",

		patched + "patch: 'stringData: " + secret + "'":                                                     "unable to parse SM or JSON patch",
		patched + "{target: {name: s}, patch: '- {op: add, path: /a/b, value: " + secret + "}'}":            `doc is missing path: "/a/b"`,
		patched + "{target: {name: s}, patch: '- {op: replace, path: /metadata, value: [" + secret + "]}'}": "kubectl kustomize on top",
	} {
		tree["a/kustomization.yaml"] = text
		inFolder(t, tree)
		_, err := source.Kustomize("top")
		wantError(t, err, want)
	}
}

func TestKustomizeRefusesInputPastTheLimitsBeforeItBuilds(t *testing.T) {
	bomb := "{apiVersion: v1, kind: Pod, metadata: {name: a}, a0: &a0 [x]"
	tree := files{"d12/kustomization.yaml": "namePrefix: a", "many.yaml": strings.Repeat(secretObject+"---\n", 1001)}
	for i := range 12 {
		bomb += fmt.Sprintf(", a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		tree[fmt.Sprintf("d%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../d%d, ../d%[1]d]", i+1)
	}
	bomb += "}"
	tree["bomb.yaml"] = bomb
	for text, want := range map[string]string{
		bomb:                                                 "aliases expand",
		"resources: [bomb.yaml]":                             "aliases expand",
		"patches: [path: bomb.yaml]":                         "aliases expand",
		"patches: [patch: '" + bomb + "']":                   "aliases expand",
		"transformers: ['" + bomb + "']":                     "aliases expand",
		"patchesStrategicMerge: ['" + bomb + "']":            "aliases expand",
		"resources: [many.yaml, many.yaml]":                  "more than 2000 objects",
		"resources: [d0]":                                    "more than 2000 kustomizations",
		"configMapGenerator: [files: [a=big, b=big, c=big]]": "larger than 32 MiB",
	} {
		tree["kustomization.yaml"], tree["big"] = text, ""
		inFolder(t, tree)
		must(t, os.Truncate("big", 12<<20))
		_, err := source.Kustomize(".")
		wantError(t, err, want)
	}
}

func TestABuildWithABadSchemaDisturbsNoOther(t *testing.T) {
	tree := maps.Clone(overlay)
	// Kustomize panics on this schema.
	tree["bad/kustomization.yaml"] = "resources: [../prod]\nopenapi: {path: schema.json}"
	tree["bad/schema.json"] = `{"definitions": "` + secret + `"}`
	inFolder(t, tree)
	built, err := source.Kustomize("prod")
	want := objectsOf(t, built, err)

	var builds sync.WaitGroup
	for range 2 {
		builds.Go(func() {
			_, err := source.Kustomize("bad")
			wantError(t, err, "invalid schema file")
			again, err := source.Kustomize("prod")
			if err != nil || !cmp.Equal(built, again) {
				t.Errorf("got %v and the error %v, want %v", again, err, want)
			}
		})
	}
	builds.Wait()
}
