package bench

import (
	"fmt"
	"strings"
)

// scaling lists the work that is done at one size and at ten times that, and the functions' largest.
func scaling(shrink int) []work {
	small, large := func(count int) int { return max(count/shrink, 1) }, func(count int) int { return max(10*count/shrink, 1) }
	return []work{
		{name: "No-change plan, bundles on many clusters", commands: noChangePlan, contenders: []contender{bundles(2, small(500)), bundles(20, small(500))}},
		{name: "No-change plan, rows of one patch", commands: noChangePlan, contenders: []contender{rows(small(300)), rows(large(300))}},
		{name: "Apply and destroy, rows of one patch", commands: applyAndDestroy, contenders: []contender{rows(small(300)), rows(large(300))}},
		{name: "No-change plan, patches on one object", commands: noChangePlan, contenders: []contender{crowd(small(20)), crowd(large(20))}},
		{name: "Apply and destroy, patches on one object", commands: applyAndDestroy, contenders: []contender{crowd(small(20)), crowd(large(20))}},
		{name: "No-change plan, manifest_decode_multi", commands: noChangePlan, contenders: []contender{decoding(small(40))}},
	}
}

// bundles is one bundle of ConfigMaps on each cluster.
func bundles(clusters, objects int) contender {
	var input strings.Builder
	for i := range objects {
		fmt.Fprintf(&input, "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: o%d\ndata:\n  mode: fast\n  index: n%[1]d\n", i)
	}
	return contender{
		name: fmt.Sprintf("farrier_bundle, %d of %d objects", clusters, objects), provider: "farrier", clusters: clusters, input: input.String(),
		resource: fmt.Sprintf(`resource "farrier_bundle" "o" {
  count     = %d%s
  name      = "o"
  namespace = NAMESPACE
  paths     = ["input.yaml"]
}
`, clusters, onCluster),
	}
}

// onOneObject is count patches of the ConfigMap o0.
func onOneObject(name string, count int, arguments string) contender {
	return contender{
		name: name, provider: "farrier", count: 1, clusters: 1, targets: true,
		resource: fmt.Sprintf(`resource "farrier_patch" "o" {
  count       = %d%s
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = NAMESPACE
  name        = "o0"
  %s
}
`, count, onCluster, arguments),
	}
}

// rows is one patch that owns rows of a list in a document, as in aws-auth.
func rows(count int) contender {
	c := onOneObject(fmt.Sprintf("%d rows", count), 1, `patch = { data = { mapRoles = jsondecode(file("input.yaml")) } }
  merge_lists = { mapRoles = ["rolearn"] }`)
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"rolearn":"arn:aws:iam::111122223333:role/r%d","username":"u%[1]d"}`, i)
	}
	c.input = "[" + strings.Join(entries, ",") + "]"
	return c
}

func crowd(count int) contender {
	return onOneObject(fmt.Sprintf("%d patches", count), count, `patch = { data = { "key${count.index}" = "n${count.index}" } }`)
}

// decoding splits CRDs of about 100 kB each, and keeps only their number.
func decoding(crds int) contender {
	var input strings.Builder
	for i := range crds {
		fmt.Fprintf(&input, "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: kind%d.example.com\n"+
			"spec:\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n", i)
		writeSchema(&input, "        ", 4)
	}
	return contender{
		name: fmt.Sprintf("%.1f MB of CRDs", float64(input.Len())/1e6), provider: "farrier", clusters: 1, input: input.String(),
		resource: `output "crds" { value = length(provider::farrier::manifest_decode_multi(file("input.yaml"))) }` + "\n",
	}
}

func writeSchema(text *strings.Builder, indent string, depth int) {
	fmt.Fprintf(text, "%sdescription: What this field means, in a sentence.\n", indent)
	if depth == 0 {
		fmt.Fprintf(text, "%stype: string\n", indent)
		return
	}
	fmt.Fprintf(text, "%[1]stype: object\n%[1]sproperties:\n", indent)
	for i := range 5 {
		fmt.Fprintf(text, "%s  field%d:\n", indent, i)
		writeSchema(text, indent+"    ", depth-1)
	}
}
