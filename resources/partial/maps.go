package partial

import (
	objectpath "terraform-provider-farrier/internal/engine/path"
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
