// Package schema joins package schema to Terraform: it makes a tree's schema, and reads and writes its values.
//
// Values go straight between msgpack and plain Go. The way through tftypes.Value checks types at every level, which
// for a pod template costs more than all the rest of a plan.
package schema

import (
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/typed/schema"
)

// describedLevels is how deep descriptions go. Terraform reads every one of them at the start of every command.
const describedLevels = 2

// Block returns the schema of a tree. The caller may append to its Attributes and BlockTypes.
func Block(tree *schema.Field) *tfprotov6.SchemaBlock { return block(tree, 1) }

// nested holds the schemas of undescribed blocks, which trees share just as they share their branches.
var nested sync.Map

func block(f *schema.Field, level int) *tfprotov6.SchemaBlock {
	out := &tfprotov6.SchemaBlock{}
	for _, c := range f.Fields {
		if isBlock(c) {
			out.BlockTypes = append(out.BlockTypes, nestedBlock(c, level))
		} else {
			out.Attributes = append(out.Attributes, attribute(c, level))
		}
	}
	return out
}

// Terraform has no computed blocks, so a ReadOnly one is an attribute that reads as a block would.
func isBlock(f *schema.Field) bool {
	return f.Type == schema.Object && f.Style != schema.Attribute && !f.ReadOnly
}

// isWrapped reports whether one object travels as a list of one.
func isWrapped(f *schema.Field) bool {
	return f.Type == schema.Object && f.Collection == schema.Single && f.Style == schema.Block
}

func nestedBlock(f *schema.Field, level int) *tfprotov6.SchemaNestedBlock {
	if known, ok := nested.Load(f); ok && level > describedLevels {
		return known.(*tfprotov6.SchemaNestedBlock)
	}
	out := &tfprotov6.SchemaNestedBlock{TypeName: f.Name, Block: block(f, level+1), Nesting: tfprotov6.SchemaNestedBlockNestingModeList}
	out.Block.Description, out.Block.DescriptionKind = description(f, level)
	if f.Required {
		out.MinItems = 1
	}
	switch f.Collection {
	case schema.Set:
		out.Nesting = tfprotov6.SchemaNestedBlockNestingModeSet
	case schema.Single:
		out.MaxItems = 1
	}
	if level > describedLevels {
		nested.Store(f, out)
	}
	return out
}

func attribute(f *schema.Field, level int) *tfprotov6.SchemaAttribute {
	out := &tfprotov6.SchemaAttribute{
		Name: f.Name, Required: f.Required, Optional: !f.Required && !f.ReadOnly, Computed: f.Computed(),
		Sensitive: f.Sensitive, WriteOnly: f.WriteOnly,
	}
	out.Description, out.DescriptionKind = description(f, level)
	if f.Type != schema.Object || f.ReadOnly {
		out.Type = typeOf(f)
		return out
	}
	out.NestedType = &tfprotov6.SchemaObject{Attributes: block(f, level+1).Attributes, Nesting: tfprotov6.SchemaObjectNestingModeSingle}
	if f.Collection == schema.List {
		out.NestedType.Nesting = tfprotov6.SchemaObjectNestingModeList
	}
	return out
}

func description(f *schema.Field, level int) (string, tfprotov6.StringKind) {
	switch {
	case level > describedLevels:
		return "", tfprotov6.StringKindPlain
	case f.Default != nil && f.Default != "":
		return strings.TrimSuffix(f.Description, ".") + fmt.Sprintf(". Defaults to `%v`.", f.Default), tfprotov6.StringKindMarkdown
	}
	return f.Description, tfprotov6.StringKindMarkdown
}

func typeOf(f *schema.Field) tftypes.Type {
	var one tftypes.Type = tftypes.String
	switch f.Type {
	case schema.Bool:
		one = tftypes.Bool
	case schema.Int:
		one = tftypes.Number
	case schema.Object:
		attributes := make(map[string]tftypes.Type, len(f.Fields))
		for _, c := range f.Fields {
			attributes[c.Name] = typeOf(c)
		}
		one = tftypes.Object{AttributeTypes: attributes}
	}
	switch {
	case f.Collection == schema.List || isWrapped(f):
		return tftypes.List{ElementType: one}
	case f.Collection == schema.Set:
		return tftypes.Set{ElementType: one}
	case f.Collection == schema.Map:
		return tftypes.Map{ElementType: one}
	}
	return one
}
