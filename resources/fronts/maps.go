package fronts

import (
	"terraform-provider-farrier/internal/objectpath"
	"terraform-provider-farrier/internal/shape"
)

func entries(name, description string, marks ...shape.Mark) func() *shape.Field {
	return func() *shape.Field {
		return (&shape.Field{Name: name, Count: shape.Map, Description: description}).With("", marks...)
	}
}

func labels() *front {
	return &front{
		name: "labels", description: "Sets labels on an object that somebody else owns.",
		parts: []part{{entries("labels", "The labels to set.", shape.Required), fixed("metadata", "labels")}},
	}
}

func annotations() *front {
	return &front{
		name: "annotations", description: "Sets annotations on an object that somebody else owns, or on its pod template.",
		oneOf: []string{"annotations", "template_annotations"},
		parts: []part{
			{entries("annotations", "The annotations to set on the object."), fixed("metadata", "annotations")},
			{
				entries("template_annotations", "The annotations to set on its pod template."),
				func(arguments shape.Value) objectpath.Path {
					return podTemplate(arguments).Field("metadata").Field("annotations")
				},
			},
		},
	}
}

func podTemplate(arguments shape.Value) objectpath.Path {
	switch arguments["kind"] {
	case "Pod":
		return nil
	case "CronJob":
		return objectpath.Fields("spec", "jobTemplate", "spec", "template")
	}
	return objectpath.Fields("spec", "template")
}

func configMapData() *front {
	return &front{
		name: "config_map_v1_data", kind: "ConfigMap", description: "Sets keys of a ConfigMap that somebody else owns.",
		parts: []part{{entries("data", "The keys to set.", shape.Required), fixed("data")}},
	}
}
