package manual_test

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-farrier/acctest/driver"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	anchor      = regexp.MustCompile(`(?m)^(?:#+ (.*)|<a id="(.*)"></a>)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	example     = regexp.MustCompile("`(examples/[a-z0-9_./-]+)`")
	sameSchema  = regexp.MustCompile("The schema is the same as that of \\[`(\\w+)`")
)

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	all := pages(t)
	anchors := map[string][]string{}
	for page, text := range all {
		for _, match := range anchor.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			name := punctuation.ReplaceAllString(strings.ToLower(match[1]+match[2]), "")
			anchors[page] = append(anchors[page], strings.ReplaceAll(name, " ", "-"))
		}
	}
	for page, text := range all {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target, section := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := fs.Stat(checkout(t), target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if section != "" && !slices.Contains(anchors[target], section) {
				t.Errorf("%s: %s has no section %s", page, target, section)
			}
		}
	}
}

func TestTheReadmeAndTheIndexLeadToEveryGuide(t *testing.T) {
	all := pages(t)
	for guide := range read(t, ".md", "docs/guides") {
		for _, page := range []string{"README.md", "docs/index.md"} {
			if !strings.Contains(all[page], strings.TrimPrefix(guide, "docs/")+")") {
				t.Errorf("%s has no link to %s", page, guide)
			}
		}
	}
}

func TestEveryExampleThatTheManualNamesExists(t *testing.T) {
	all := pages(t)
	delete(all, "CHANGELOG.md") // It also names those that were removed.
	for page, text := range all {
		for _, match := range example.FindAllStringSubmatch(text, -1) {
			if _, err := fs.Stat(checkout(t), match[1]); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestAPageThatRefersToAnotherTypeHasThatTypesSchema(t *testing.T) {
	provider, err := driver.Schema(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	outline := func(schema *tfjson.Schema) driver.Outline {
		return driver.OutlineOf(&tfjson.ProviderSchema{ConfigSchema: schema})
	}
	for folder, schemas := range map[string]map[string]*tfjson.Schema{"docs/resources": provider.ResourceSchemas, "docs/data-sources": provider.DataSourceSchemas} {
		referring := 0
		for page, text := range read(t, ".md", folder) {
			match := sameSchema.FindStringSubmatch(text)
			if match == nil {
				continue
			}
			referring++
			own, other := schemas["farrier_"+strings.TrimSuffix(path.Base(page), ".md")], schemas[match[1]]
			if own == nil || other == nil || !maps.Equal(outline(own), outline(other)) {
				t.Errorf("%s: its schema is not that of %s", page, match[1])
			}
		}
		if referring == 0 {
			t.Errorf("no page of %s refers to another type", folder)
		}
	}
}
