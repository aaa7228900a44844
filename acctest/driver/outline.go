package driver

import (
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// An Outline is a provider's schema, flat, by paths such as "resource config_map.metadata.name". It leaves the
// provider's prefix out of type names, so that two providers can be compared as two releases can.
type Outline map[string]Node

// A Node is a type, a function, an attribute or a block.
type Node struct {
	Kind                                     string
	Argument, Required, Sensitive, WriteOnly bool
}

// OutlineOf flattens a schema.
func OutlineOf(provider *tfjson.ProviderSchema) Outline {
	outline := Outline{}
	for mode, types := range map[string]map[string]*tfjson.Schema{
		"provider": {"_block": provider.ConfigSchema},
		"resource": provider.ResourceSchemas, "data": provider.DataSourceSchemas, "ephemeral": provider.EphemeralResourceSchemas,
	} {
		for name, schema := range types {
			_, name, _ = strings.Cut(name, "_")
			outline[mode+" "+name] = Node{}
			outline.addBlock(mode+" "+name, schema.Block)
		}
	}
	for name, identity := range provider.ResourceIdentitySchemas {
		_, name, _ = strings.Cut(name, "_")
		outline["identity "+name] = Node{}
		for field, attribute := range identity.Attributes {
			outline["identity "+name+"."+field] = Node{Kind: attribute.IdentityType.FriendlyName(), Argument: true, Required: attribute.RequiredForImport}
		}
	}
	for name, function := range provider.Functions {
		outline["function "+name] = Node{Kind: function.ReturnType.FriendlyName()}
		for i, parameter := range function.Parameters {
			outline[fmt.Sprintf("function %s.%d", name, i)] = Node{Kind: parameter.Type.FriendlyName(), Argument: true, Required: true}
		}
	}
	return outline
}

func (o Outline) addBlock(at string, block *tfjson.SchemaBlock) {
	for name, attribute := range block.Attributes {
		node := Node{Argument: attribute.Required || attribute.Optional, Required: attribute.Required, Sensitive: attribute.Sensitive, WriteOnly: attribute.WriteOnly}
		if nested := attribute.AttributeNestedType; nested != nil {
			node.Kind = string(nested.NestingMode) + " attribute"
			o.addBlock(at+"."+name, &tfjson.SchemaBlock{Attributes: nested.Attributes})
		} else {
			node.Kind = o.addType(at+"."+name, attribute.AttributeType)
		}
		o[at+"."+name] = node
	}
	for name, nested := range block.NestedBlocks {
		o[at+"."+name] = Node{Kind: string(nested.NestingMode) + " block", Argument: true, Required: nested.MinItems > 0}
		o.addBlock(at+"."+name, nested.Block)
	}
}

// addType names a type. The fields of a list's objects become nodes, since a further field harms no reader.
func (o Outline) addType(at string, of cty.Type) string {
	if !of.IsListType() || !of.ElementType().IsObjectType() {
		kind, _ := of.MarshalJSON() // It came from JSON.
		return string(kind)
	}
	for name, field := range of.ElementType().AttributeTypes() {
		o[at+"."+name] = Node{Kind: o.addType(at+"."+name, field)}
	}
	return "list of objects"
}

// Refuses says why a configuration written for other could not be used with n, or gives "".
func (n Node) Refuses(other Node) string {
	switch {
	case n.Kind != other.Kind:
		return "is a " + n.Kind + ", not a " + other.Kind
	case other.Argument && !n.Argument:
		return "cannot be set"
	case n.Required && !other.Required:
		return "is required"
	case other.Sensitive && !n.Sensitive:
		return "is not sensitive"
	case n.WriteOnly != other.WriteOnly:
		return "differs in being write-only"
	}
	return ""
}

// NewlyRequired lists the required arguments that other lacks, in the types and blocks that it has.
func (o Outline) NewlyRequired(other Outline) (paths []string) {
	for path, node := range o {
		if _, shared := other[path]; node.Required && !shared {
			if _, parentShared := other[path[:strings.LastIndex(path, ".")]]; parentShared {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
