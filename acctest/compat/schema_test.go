// Package compat_test holds today's provider to what each release has published and stored. A folder of testdata is
// one release, and never changes once that is out. `make samples` records the current version's.
package compat_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"terraform-provider-farrier/acctest/driver"
)

var record = flag.String("record", "", "record this version's samples before testing")

const schemaFile = "schema.json.gz"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func releases(t *testing.T) []string {
	t.Helper()
	dirs, _ := filepath.Glob(filepath.Join("testdata", "*"))
	if len(dirs) == 0 {
		t.Fatal("there are no samples")
	}
	return dirs
}

// breaks lists the changes that could stop a configuration from working.
func breaks(released, now driver.Outline) (broken []string) {
	for path, was := range released {
		if is, found := now[path]; !found {
			broken = append(broken, path+" is gone")
		} else if problem := is.Refuses(was); problem != "" {
			broken = append(broken, path+" "+problem)
		} else if is.Sensitive && !was.Sensitive {
			broken = append(broken, path+" is now sensitive, which fails the outputs that show it")
		}
	}
	for _, path := range now.NewlyRequired(released) {
		broken = append(broken, path+" is new and required")
	}
	slices.Sort(broken)
	return broken
}

func TestEveryReleasedArgumentStillWorks(t *testing.T) {
	schema, err := driver.Schema(t.Context())
	must(t, err)
	now := driver.OutlineOf(schema)
	if *record != "" {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		must(t, json.NewEncoder(packer).Encode(now))
		must(t, packer.Close())
		must(t, os.WriteFile(filepath.Join("testdata", *record, schemaFile), packed.Bytes(), 0o644))
	}

	for _, release := range releases(t) {
		packed, err := os.ReadFile(filepath.Join(release, schemaFile))
		must(t, err)
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		must(t, err)
		var released driver.Outline
		must(t, json.NewDecoder(unpacked).Decode(&released))
		for _, broken := range breaks(released, now) {
			t.Errorf("since %s: %s", filepath.Base(release), broken)
		}
	}
}

func TestEachKindOfBreakIsNoticed(t *testing.T) {
	text := driver.Node{Kind: `"string"`, Argument: true}
	required := driver.Node{Kind: `"string"`, Argument: true, Required: true}
	released := driver.Outline{"r": {}, "r.gone": text, "r.retyped": text, "r.tightened": text, "r.frozen": text, "r.loosened": required}
	now := driver.Outline{
		"r": {}, "r.retyped": {Kind: `"bool"`, Argument: true}, "r.tightened": required, "r.frozen": {Kind: `"string"`}, "r.loosened": text,
		"r.demanded": required, "r.offered": text, "s": {}, "s.name": required,
	}
	want := `[r.demanded is new and required r.frozen cannot be set r.gone is gone r.retyped is a "bool", not a "string" r.tightened is required]`
	if got := fmt.Sprint(breaks(released, now)); got != want {
		t.Error(got)
	}
}
