package source_test

import (
	"os"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/source"
)

func TestPatternsFindEachFileOnceAndInOrder(t *testing.T) {
	inFolder(t, files{
		"m[1]/b.yaml": pod, "m[1]/a.YML": pod, "m[1]/c/d.json": jsonPod, "m[1]/c/e.yaml": pod,
		"m[1]/README.md": "text", "m[1]/f.txt": pod, "m[1]/.g.yaml": pod, "m[1]/.git/h.yaml": pod,
		"m[1]/c/loop": "-> ..", "m[1]/c/loop2": "-> .", "m[1]/link": "-> ../other", "m[1]/same.yaml": "-> b.yaml",
		"other/i.yaml": pod, "m1/decoy.yaml": pod,
	})
	all := "a.YML b.yaml c/d.json c/e.yaml link/i.yaml"
	for patterns, want := range map[string]string{
		"m[1]":                    all,
		"./m[1]/":                 all,
		"m[1]/*":                  "a.YML b.yaml c/d.json c/e.yaml c/loop/link/i.yaml",
		"m[1]/**":                 all,
		"m[1]/**/*.yaml":          "b.yaml c/e.yaml link/i.yaml",
		"m[1]/*.{txt,YML}":        "a.YML f.txt",
		"m[1]/*/e.yaml":           "c/e.yaml",
		"m[1]/.g.yaml":            ".g.yaml",
		"m[1]/c/e.yaml m[1] m[1]": "c/e.yaml a.YML b.yaml c/d.json link/i.yaml",
	} {
		t.Run(patterns, func(t *testing.T) {
			var places []string
			for _, name := range strings.Fields(want) {
				places = append(places, "m[1]/"+name+":1")
			}
			documents, err := source.Files(strings.Fields(patterns))
			wantPlaces(t, documents, err, places...)
		})
	}
}

func TestAPatternThatGivesNoManifestsIsRefused(t *testing.T) {
	inFolder(t, files{
		"good.yaml": pod, "blank.yaml": "\n", "docs/README.md": "text", "broken/a.yaml": pod, "broken/more": "-> ../gone",
		"overlay/a.yaml": "- op: remove", "overlay/kustomization.yaml": "resources: []", "bare/Kustomization": "resources: []",
		"renamed.yaml":     "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
		"chart/Chart.yaml": "apiVersion: v2\nname: a", "chart/templates/a.yaml": "{{ a }}",
	})
	for pattern, want := range map[string]string{
		"":                               "a path is empty",
		"blank.yaml":                     "blank.yaml is empty",
		"gone.yaml":                      "cannot read gone.yaml: no such file",
		"gone/*.yaml":                    "gone/*.yaml matches no manifest file",
		"docs/*":                         "docs/* matches no manifest file",
		"docs":                           "the folder docs holds no",
		"broken":                         "cannot read broken/more",
		"docs/[":                         "docs/[",
		os.DevNull:                       "is not a regular file",
		"https://a.invalid/?t=" + secret: "only local files",
		"overlay":                        "overlay/kustomization.yaml is a kustomization",
		"bare":                           "kustomize argument",
		"renamed.yaml":                   "kustomize argument",
		"chart":                          "content_wo",
	} {
		_, err := source.Files([]string{"good.yaml", pattern})
		wantError(t, err, want)
	}
}

func TestAFluxKustomizationIsAnOrdinaryObject(t *testing.T) {
	inFolder(t, files{"kustomization.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization"})
	documents, err := source.Files([]string{"."})
	wantPlaces(t, documents, err, "kustomization.yaml:1")
}

func TestSizesAreRefusedBeforeAnyFileIsParsed(t *testing.T) {
	inFolder(t, files{"a.yaml": "{{", "b.yaml": "", "c.yaml": ""})
	must(t, os.Truncate("b.yaml", document.MaxBytes))
	must(t, os.Truncate("c.yaml", document.MaxBytes))
	_, err := source.Files([]string{"."})
	wantError(t, err, "c.yaml: the input is larger than 32 MiB")

	must(t, os.Truncate("b.yaml", document.MaxBytes+1))
	_, err = source.Files([]string{"."})
	wantError(t, err, "the limit for one file is 16 MiB")
}
