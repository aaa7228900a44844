package server

import (
	"bytes"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// writeOnlyBlock says where a block has write-only attributes. Its methods take the encoded block, which is an object
// or a list of objects. Terraform allows no write-only attribute in a set.
type writeOnlyBlock struct {
	isList     bool
	attributes []string
	blocks     map[string]*writeOnlyBlock
}

// writeOnlyBlocks gives those blocks of parent that have a write-only attribute at any depth.
func writeOnlyBlocks(parent *tfprotov6.SchemaBlock) (found map[string]*writeOnlyBlock) {
	for _, nested := range parent.BlockTypes {
		block := writeOnlyBlock{isList: nested.Nesting == tfprotov6.SchemaNestedBlockNestingModeList, blocks: writeOnlyBlocks(nested.Block)}
		for _, attribute := range nested.Block.Attributes {
			if attribute.WriteOnly {
				block.attributes = append(block.attributes, attribute.Name)
			}
		}
		if block.attributes == nil && block.blocks == nil {
			continue
		}
		if found == nil {
			found = map[string]*writeOnlyBlock{}
		}
		found[nested.TypeName] = new(block)
	}
	return found
}

func isUnknown(encoded []byte) bool { return len(encoded) > 0 && msgpcode.IsExt(encoded[0]) }

func isValue(encoded []byte) bool { return len(encoded) > 0 && !bytes.Equal(encoded, null) }

// entries gives none for a block that is null or unknown.
func (b *writeOnlyBlock) entries(encoded []byte) (entries []msgpack.RawMessage) {
	switch {
	case !isValue(encoded), isUnknown(encoded):
		return nil
	case !b.isList:
		return []msgpack.RawMessage{encoded}
	}
	_ = msgpack.Unmarshal(encoded, &entries) // Splitting the request has checked the encoding.
	return entries
}

// fieldsOf gives nil for an entry that is null or unknown.
func fieldsOf(entry []byte) map[string]msgpack.RawMessage {
	if !isValue(entry) || isUnknown(entry) {
		return nil
	}
	fields, _ := split(entry) // Splitting the request has checked the encoding.
	return fields
}

// withValuesOf gives the block with the write-only values that source has at the same positions, and nulls for the
// rest. A nil block has none to set.
func (b *writeOnlyBlock) withValuesOf(encoded, source []byte) []byte {
	if b == nil {
		return encoded
	}
	entries, sources := b.entries(encoded), b.entries(source)
	if len(entries) == 0 {
		return encoded
	}
	for i, entry := range entries {
		var from []byte
		if len(sources) == len(entries) {
			from = sources[i]
		}
		entries[i] = b.entryWithValuesOf(entry, fieldsOf(from))
	}
	if !b.isList {
		return entries[0]
	}
	list, _ := msgpack.Marshal(entries) // Bytes always encode.
	return list
}

func (b *writeOnlyBlock) entryWithValuesOf(entry []byte, source map[string]msgpack.RawMessage) []byte {
	fields := fieldsOf(entry)
	if fields == nil {
		return entry
	}
	for _, name := range b.attributes {
		fields[name] = null
		if isValue(source[name]) {
			fields[name] = source[name]
		}
	}
	for name, block := range b.blocks {
		fields[name] = block.withValuesOf(fields[name], source[name])
	}
	var object bytes.Buffer
	encoder := msgpack.NewEncoder(&object)
	// Writing to a buffer cannot fail. The keys are sorted as the CLI sorts them, so that equal blocks have equal bytes.
	_ = encoder.EncodeMapLen(len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		_ = encoder.EncodeString(name)
		object.Write(fields[name])
	}
	return object.Bytes()
}

// given lists the dotted paths of the write-only attributes that are set, once for each entry that sets them.
func (b *writeOnlyBlock) given(path string, encoded []byte) (paths []string) {
	for _, entry := range b.entries(encoded) {
		fields := fieldsOf(entry)
		for _, name := range b.attributes {
			if isValue(fields[name]) {
				paths = append(paths, path+"."+name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(b.blocks)) {
			paths = append(paths, b.blocks[name].given(path+"."+name, fields[name])...)
		}
	}
	return paths
}

// hasUnknown reports whether the block, or one in it that can hold write-only values, is itself unknown.
func (b *writeOnlyBlock) hasUnknown(encoded []byte) bool {
	return isUnknown(encoded) || slices.ContainsFunc(b.entries(encoded), func(entry msgpack.RawMessage) bool {
		fields := fieldsOf(entry)
		for name, block := range b.blocks {
			if block.hasUnknown(fields[name]) {
				return true
			}
		}
		return isUnknown(entry)
	})
}

func (v *Values) hasUnknownBlock(name string) bool {
	return v.layout.nested[name].hasUnknown(v.Encoded(name))
}

// setNestedWriteOnly gives the write-only attributes inside blocks the values of source, or nulls if that is nil.
func (v *Values) setNestedWriteOnly(source *Values) {
	for name, block := range v.layout.nested {
		var from []byte
		if source != nil {
			from = source.Encoded(name)
		}
		v.SetEncoded(name, block.withValuesOf(v.Encoded(name), from))
	}
}
