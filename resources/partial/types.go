package partial

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/typed/kinds"
	"terraform-provider-farrier/internal/typed/schema"
)

func entries(name, description string, options ...schema.Option) *schema.Field {
	return (&schema.Field{Name: name, JSON: name, Collection: schema.Map, Description: description}).With("", options...)
}

func labels() *resource {
	return &resource{
		name: "labels", description: "Sets labels on an object that somebody else owns.",
		parts: []part{{entries("labels", "The labels to set.", schema.Required), fixed("metadata", "labels")}},
	}
}

func annotations() *resource {
	return &resource{
		name: "annotations", description: "Sets annotations on an object that somebody else owns, or on its pod template.",
		oneOf: []string{"annotations", "template_annotations"},
		parts: []part{
			{entries("annotations", "The annotations to set on the object."), fixed("metadata", "annotations")},
			{
				entries("template_annotations", "The annotations to set on its pod template."),
				func(arguments schema.Value) objectpath.Path {
					return podTemplate(arguments).Field("metadata").Field("annotations")
				},
			},
		},
	}
}

func podTemplate(arguments schema.Value) objectpath.Path {
	switch arguments["kind"] {
	case "Pod":
		return nil
	case "CronJob":
		return objectpath.Fields("spec", "jobTemplate", "spec", "template")
	}
	return objectpath.Fields("spec", "template")
}

func configMapData() *resource {
	return &resource{
		name: "config_map_v1_data", kind: "ConfigMap", description: "Sets keys of a ConfigMap that somebody else owns.",
		parts: []part{{entries("data", "The keys to set.", schema.Required), fixed("data")}},
	}
}

func env() *resource {
	variables := kinds.Reflect[corev1.EnvVar]().With("", schema.NestedAs("env"), schema.Described("A variable."), schema.Required,
		schema.MergeKeys("name"), schema.List, schema.Converted(wholeVariable, nil))
	return &resource{
		name: "env", description: "Sets environment variables in a container of a workload that somebody else owns.",
		oneOf: []string{"container", "init_container"}, exclusive: true,
		options: []*schema.Field{
			{Name: "container", Description: "The container's name. Set this or `init_container`."},
			{Name: "init_container", Description: "The init container's name."},
		},
		parts: []part{{variables, variablesPath}},
		// A strategic merge would put new variables first, where $(NAME) cannot refer to the container's own.
		mergeLists: map[string][]string{"env": {"name"}},
	}
}

func variablesPath(arguments schema.Value) objectpath.Path {
	list, name := "containers", arguments["container"]
	if name == nil {
		list, name = "initContainers", arguments["init_container"]
	}
	container := objectpath.Step{Kind: objectpath.KeyStep, Key: map[string]any{"name": name}}
	return podTemplate(arguments).Field("spec").Field(list).Then(container).Field("env")
}

// wholeVariable displaces whatever source the variable had, since the server refuses one with two.
func wholeVariable(variable map[string]any) map[string]any {
	if source, ok := variable["valueFrom"].(map[string]any); ok {
		source["$patch"] = "replace"
	} else {
		variable["valueFrom"] = nil
	}
	return absentIfBlank(variable)
}

// absentIfBlank spells an empty value as the server stores it.
func absentIfBlank(entry map[string]any) map[string]any {
	if text(entry["value"]) == "" {
		entry["value"] = nil
	}
	return entry
}

func nodeTaint() *resource {
	taints := &schema.Field{
		Name: "taint", JSON: "taint", Description: "A taint.", Type: schema.Object, Collection: schema.List, Mode: schema.Required,
		Keys: []string{"key", "effect"}, ToJSON: absentIfBlank,
		Fields: []*schema.Field{
			{Name: "effect", JSON: "effect", Mode: schema.Required, Description: "`NoSchedule`, `PreferNoSchedule` or `NoExecute`."},
			{Name: "key", JSON: "key", Mode: schema.Required, Description: "The taint's key."},
			{Name: "value", JSON: "value", Description: "The taint's value."},
		},
	}
	return &resource{
		name: "node_taint", kind: "Node", clusterScoped: true, description: "Taints a node, and leaves its other taints alone.",
		parts:      []part{{taints, fixed("spec", "taints")}},
		mergeLists: map[string][]string{"taints": {"key", "effect"}},
		idSuffix: func(arguments schema.Value) string {
			var id strings.Builder
			for _, taint := range schema.Entries(arguments["taint"]) {
				fmt.Fprintf(&id, ",%s=%s:%s", text(schema.Get(taint, "key")), text(schema.Get(taint, "value")), text(schema.Get(taint, "effect")))
			}
			return id.String()
		},
	}
}
