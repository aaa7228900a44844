package redact

import (
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

var (
	podTemplate = objectpath.Fields("spec", "template")
	jobTemplate = objectpath.Fields("spec", "jobTemplate")
)

// A templateCopy says which part of its controller an object is made from, and where the object has that.
type templateCopy struct{ from, to objectpath.Path }

// templateCopies are by the kind of the object that is made. Any kind may be its controller, a custom one too.
var templateCopies = map[string]templateCopy{
	"Pod":                    {from: podTemplate},
	"VirtualMachineInstance": {from: podTemplate},
	"Job":                    {from: jobTemplate},
	"ReplicaSet":             {from: podTemplate, to: podTemplate},
	"ReplicationController":  {from: podTemplate, to: podTemplate},
	"ControllerRevision":     {from: podTemplate, to: objectpath.Fields("data", "spec", "template")},
}

// templateParts are all that a template says.
var templateParts = Paths{objectpath.Fields("metadata", "labels"), objectpath.Fields("metadata", "annotations"), objectpath.Fields("spec")}

// MadeFromTemplate reports whether an object of the kind repeats a part of its controller.
func MadeFromTemplate(kind string) bool {
	_, found := templateCopies[kind]
	return found
}

// Inherited gives where an object of the kind repeats the write-only values that its controller has at p.
func (p Paths) Inherited(kind string) Paths {
	made, found := templateCopies[kind]
	if !found {
		return nil
	}
	var inherited Paths
	for _, part := range templateParts {
		source := slices.Concat(made.from, part)
		for _, path := range p {
			switch {
			case path.Contains(source):
				inherited = inherited.With(slices.Concat(made.to, part))
			case source.Contains(path):
				inherited = inherited.With(slices.Concat(made.to, path[len(made.from):]))
			}
		}
	}
	return inherited
}

// InJobTemplate reports whether the Jobs of a CronJob repeat the value at path. Unlike ReplicaSets and revisions, they
// get none of their controller's annotations.
func InJobTemplate(path objectpath.Path) bool { return jobTemplate.Overlaps(path) }

// InTemplate reports whether anything that is made from a template repeats the value at path.
func InTemplate(path objectpath.Path) bool { return podTemplate.Overlaps(path) || InJobTemplate(path) }

// LikelyInherited stands in for Inherited where the controller cannot be read. It gives the places in which a workload is
// handed its secrets: environment values, commands, arguments and the template's annotations.
func LikelyInherited(object map[string]any) Paths {
	kind, _ := object["kind"].(string)
	template := templateCopies[kind].to
	if kind == "Job" {
		template = podTemplate
	}
	paths := Paths{template.Field("metadata").Field("annotations")}
	for _, name := range []string{"containers", "initContainers"} {
		containers := template.Field("spec").Field(name)
		for _, container := range namedEntries(containers, object) {
			paths = append(paths, container.Field("command"), container.Field("args"))
			for _, variable := range namedEntries(container.Field("env"), object) {
				paths = append(paths, variable.Field("value"))
			}
		}
	}
	return paths
}

func namedEntries(list objectpath.Path, object map[string]any) (paths Paths) {
	entries := list.List(object)
	for i := range entries {
		// Step counts repeated names, and a variable may be set twice.
		paths = append(paths, list.Then(objectpath.Identity{"name"}.Step(entries, i)))
	}
	return paths
}
