// Package protobuf reads and writes Protocol Buffers by a schema that is known only at run time.
//
// Decoding checks the whole message, and indexes its fields without decoding
// them. Encoding copies the bytes of whatever was not changed. Fields that the
// schema lacks stay with a message that is untouched or patched, and are left
// out of one that is built. Framing, such as ids and message indexes, is the caller's.
package protobuf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"

	"partitioner/internal/suggest"
	"partitioner/record"
)

const rootName = "schema.proto"

// A File is a parsed schema, which holds any number of messages.
type File struct {
	descriptor protoreflect.FileDescriptor
	messages   map[protoreflect.FullName]*Message
	names      []string // of the messages, outermost first
}

// Parse compiles .proto text, or a FileDescriptorProto in base64. References holds the files
// that it imports, directly or not, by the names that they are imported as and in either form.
// Those of protoc, google/type and Confluent need not be given.
func Parse(text string, references map[string]string) (*File, error) {
	root := rootName
	for references[root] != "" {
		root = "_" + root
	}
	resolve := func(name string) (protocompile.SearchResult, error) {
		if name == root {
			return source(name, text)
		}
		if reference, ok := references[name]; ok {
			return source(name, reference)
		}
		if builtIn, ok := builtInFile(name); ok {
			return source(name, builtIn)
		}
		return protocompile.SearchResult{}, fmt.Errorf("the import %q is not among the schema's references", name)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(resolve)), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), root)
	if err != nil {
		return nil, fmt.Errorf("invalid Protobuf schema: %w", err)
	}
	f := &File{descriptor: files[0], messages: map[protoreflect.FullName]*Message{}}
	f.add(newTypes(), files[0].Messages())
	return f, nil
}

func (f *File) add(t *types, declared protoreflect.MessageDescriptors) {
	for i := range declared.Len() {
		if d := declared.Get(i); !d.IsMapEntry() {
			f.messages[d.FullName()] = &Message{types: t, root: t.root(d), descriptor: d}
			f.names = append(f.names, string(d.FullName()))
			f.add(t, d.Messages())
		}
	}
}

// Message returns the message that Confluent's message indexes lead to. No indexes mean the first message.
func (f *File) Message(indexes []int) (*Message, error) {
	if len(indexes) == 0 {
		indexes = []int{0}
	}
	declared, name := f.descriptor.Messages(), protoreflect.FullName("")
	for _, index := range indexes {
		d := nthMessage(declared, index)
		if d == nil {
			return nil, fmt.Errorf("the Protobuf schema has no message at the indexes %v", indexes[:min(len(indexes), 10)])
		}
		declared, name = d.Messages(), d.FullName()
	}
	return f.messages[name], nil
}

// nthMessage counts as descriptors do, where each map field declares a message for its entries. No record
// is one of those, so an index that leads to one was counted in .proto text, as Java's serializer does.
func nthMessage(declared protoreflect.MessageDescriptors, index int) protoreflect.MessageDescriptor {
	if index < 0 || index >= declared.Len() {
		return nil
	}
	if d := declared.Get(index); !d.IsMapEntry() {
		return d
	}
	for i := range declared.Len() {
		if d := declared.Get(i); !d.IsMapEntry() {
			if index--; index < 0 {
				return d
			}
		}
	}
	return nil
}

// Named returns a message by its name, with or without the package. The empty name means the first message.
func (f *File) Named(name string) (*Message, error) {
	if len(f.names) == 0 {
		return nil, errors.New("the Protobuf schema declares no message")
	}
	for _, full := range []string{cmp.Or(name, f.names[0]), string(f.descriptor.Package()) + "." + name} {
		if m, ok := f.messages[protoreflect.FullName(strings.TrimPrefix(full, "."))]; ok {
			return m, nil
		}
	}
	if nearest, ok := suggest.Nearest(name, f.names); ok {
		return nil, fmt.Errorf("the Protobuf schema has no message %s; did you mean %s?", name, nearest)
	}
	return nil, fmt.Errorf("the Protobuf schema has no message %s, only %s", name, strings.Join(f.names, ", "))
}

// A Message is the codec.Decoder and the codec.Encoder of one message type.
type Message struct {
	types      *types
	root       *field
	descriptor protoreflect.MessageDescriptor
}

// Name returns the message's full name.
func (m *Message) Name() string { return string(m.descriptor.FullName()) }

// Indexes returns Confluent's message indexes for the message.
func (m *Message) Indexes() []int {
	var indexes []int
	for d := protoreflect.Descriptor(m.descriptor); d.Parent() != nil; d = d.Parent() {
		indexes = append(indexes, d.Index())
	}
	slices.Reverse(indexes)
	return indexes
}

// Schema describes the message as a record. A field that can be unset is nullable.
func (m *Message) Schema() *record.Schema { return m.root.schema }
