// Package schema joins package typed/schema to Terraform: it makes the protocol's schema of a tree of fields, and reads
// and writes the tree's values.
//
// Values go straight between msgpack and plain Go. The way through tftypes.Value checks types at every level, which
// for a pod template costs more than all the rest of a plan.
package schema

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/typed/schema"
)

// describedLevels is how deep Block's descriptions go. Terraform reads all of them at the start of every command.
const describedLevels = 2

// Block returns the schema of a tree. The caller may append to its Attributes and BlockTypes.
func Block(tree *schema.Field) *tfprotov6.SchemaBlock { return block(tree, describedLevels) }

// FullyDescribedBlock is Block with descriptions at every level, for a small tree.
func FullyDescribedBlock(tree *schema.Field) *tfprotov6.SchemaBlock { return block(tree, math.MaxInt) }

// undescribed caches the schemas of blocks without descriptions, which trees share just as they share their branches.
var undescribed sync.Map

// block describes the fields down to that many levels.
func block(f *schema.Field, levels int) *tfprotov6.SchemaBlock {
	out := &tfprotov6.SchemaBlock{}
	for _, c := range f.Fields {
		if isBlock(c) {
			out.BlockTypes = append(out.BlockTypes, nestedBlock(c, levels))
		} else {
			out.Attributes = append(out.Attributes, attribute(c, levels))
		}
	}
	return out
}

// Terraform has no computed blocks, so a Computed one is an attribute that reads as a block would.
func isBlock(f *schema.Field) bool {
	return f.Type == schema.Object && f.Style != schema.Attribute && f.Mode != schema.Computed
}

// isListBlock reports whether the field travels as a list of objects, which is empty rather than null.
func isListBlock(f *schema.Field) bool { return f.Type == schema.Object && f.Style == schema.ListBlock }

// isListOfOne reports whether one object travels as a list of one.
func isListOfOne(f *schema.Field) bool { return isListBlock(f) && f.Collection == schema.Single }

func nestedBlock(f *schema.Field, levels int) *tfprotov6.SchemaNestedBlock {
	if cached, ok := undescribed.Load(f); ok && levels <= 0 {
		return cached.(*tfprotov6.SchemaNestedBlock)
	}
	out := &tfprotov6.SchemaNestedBlock{TypeName: f.Name, Block: block(f, levels-1), Nesting: tfprotov6.SchemaNestedBlockNestingModeList}
	out.Block.Description, out.Block.DescriptionKind = description(f, levels)
	if f.Mode == schema.Required && isListBlock(f) {
		out.MinItems = 1
	}
	switch {
	case f.Style == schema.ObjectBlock:
		out.Nesting = tfprotov6.SchemaNestedBlockNestingModeSingle
	case f.Collection == schema.Set:
		out.Nesting = tfprotov6.SchemaNestedBlockNestingModeSet
	case f.Collection == schema.Single:
		out.MaxItems = 1
	}
	if levels <= 0 {
		undescribed.Store(f, out)
	}
	return out
}

func attribute(f *schema.Field, levels int) *tfprotov6.SchemaAttribute {
	out := &tfprotov6.SchemaAttribute{
		Name: f.Name, Required: f.Mode == schema.Required, Optional: f.Mode != schema.Required && f.Mode != schema.Computed,
		Computed: f.IsComputed(), Sensitive: f.Sensitive, WriteOnly: f.Mode == schema.WriteOnly,
	}
	out.Description, out.DescriptionKind = description(f, levels)
	if f.Type != schema.Object || f.Mode == schema.Computed {
		out.Type = typeOf(f)
		return out
	}
	out.NestedType = &tfprotov6.SchemaObject{Attributes: block(f, levels-1).Attributes, Nesting: tfprotov6.SchemaObjectNestingModeSingle}
	if f.Collection == schema.List {
		out.NestedType.Nesting = tfprotov6.SchemaObjectNestingModeList
	}
	return out
}

func description(f *schema.Field, levels int) (string, tfprotov6.StringKind) {
	switch {
	case levels <= 0:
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
	case schema.Int, schema.Seconds:
		one = tftypes.Number
	case schema.Object:
		attributes := make(map[string]tftypes.Type, len(f.Fields))
		for _, c := range f.Fields {
			attributes[c.Name] = typeOf(c)
		}
		one = tftypes.Object{AttributeTypes: attributes}
	}
	switch {
	case f.Collection == schema.List || isListOfOne(f):
		return tftypes.List{ElementType: one}
	case f.Collection == schema.Set:
		return tftypes.Set{ElementType: one}
	case f.Collection == schema.Map:
		return tftypes.Map{ElementType: one}
	}
	return one
}
