package kubeconfig

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	v1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"terraform-provider-farrier/internal/base/document"
)

// explain says why client-go has refused a text. Its own errors seldom have a line, and may quote the users with their tokens.
func explain(text string) error {
	var root yaml.Node
	var reason error
	if yaml.Unmarshal([]byte(text), &root) == nil && len(root.Content) > 0 {
		reason = checkRoot(root.Content[0])
	}
	_, syntax := document.Decode(text)
	return fmt.Errorf("not a valid kubeconfig: %w", cmp.Or(reason, syntax, errors.New("check it with kubectl config view")))
}

func checkRoot(root *yaml.Node) error {
	if root.Kind == yaml.ScalarNode {
		return errors.New("it is one string, where a map belongs; pass a path through file(), and base64 through base64decode()")
	}
	for key, want := range map[string]string{"apiVersion": "v1", "kind": "Config"} {
		given := child(root, key)
		if given != nil && given.Value != want {
			return fmt.Errorf("line %d: %s must be %s", given.Line, key, want)
		}
	}
	return check(root, "the document", reflect.TypeFor[v1.Config]())
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// check finds the first value below node that does not fit the type of the field with this name.
func check(node *yaml.Node, name string, kind reflect.Type) error {
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if node.Kind == yaml.AliasNode || node.ShortTag() == "!!null" {
		return nil
	}
	if want := mismatch(node, kind); want != "" {
		return fmt.Errorf("line %d: %s must be %s", node.Line, name, want)
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return checkList(node, name, kind.Elem())
	case kind.Kind() == reflect.Struct:
		return checkFields(node, kind)
	case kind.Kind() == reflect.Map:
		for i := 1; i < len(node.Content); i += 2 {
			if err := check(node.Content[i], "each value of "+name, kind.Elem()); err != nil {
				return err
			}
		}
	}
	return nil
}

// mismatch describes what a field of the type takes, unless node is that.
func mismatch(node *yaml.Node, kind reflect.Type) string {
	var fits bool
	var want string
	switch {
	case kind == reflect.TypeFor[[]byte]():
		_, err := base64.StdEncoding.DecodeString(node.Value)
		fits, want = err == nil && node.Kind == yaml.ScalarNode, "base64, on one line"
	case kind.Kind() == reflect.String:
		fits, want = node.ShortTag() == "!!str", "a string; quote it"
	case kind.Kind() == reflect.Bool:
		fits, want = node.Style == 0 && node.Decode(new(bool)) == nil, "true or false"
	case kind.Kind() == reflect.Slice:
		fits, want = node.Kind == yaml.SequenceNode, "a list"
	default:
		fits, want = node.Kind == yaml.MappingNode, "a map"
	}
	if fits {
		return ""
	}
	return want
}

func checkList(list *yaml.Node, name string, kind reflect.Type) error {
	seen := map[string]bool{}
	for _, entry := range list.Content {
		if err := check(entry, "each entry of "+name, kind); err != nil {
			return err
		}
		entryName := child(entry, "name")
		if entryName == nil || name == "env" {
			continue
		}
		if seen[entryName.Value] {
			return fmt.Errorf("line %d: duplicate name %q in %s", entryName.Line, entryName.Value, name)
		}
		seen[entryName.Value] = true
	}
	return nil
}

func checkFields(mapping *yaml.Node, kind reflect.Type) error {
	for field := range kind.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := child(mapping, name)
		if value == nil || name == "extension" {
			continue
		}
		if err := check(value, name, field.Type); err != nil {
			return err
		}
	}
	return nil
}
