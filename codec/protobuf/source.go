package protobuf

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// source prepares a file, in any form that a registry holds, for the compiler.
func source(name, text string) (protocompile.SearchResult, error) {
	// .proto text has spaces or braces, which base64 lacks.
	file := new(descriptorpb.FileDescriptorProto)
	if encoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text)); err == nil && len(encoded) > 0 && proto.Unmarshal(encoded, file) == nil {
		file.Name = &name
		mend(file.MessageType)
		return protocompile.SearchResult{Proto: file}, nil
	}
	if !strings.Contains(text, mapEntryOption) {
		return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	parsed, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	mend(parsed.FileDescriptorProto().MessageType)
	return protocompile.SearchResult{Proto: parsed.FileDescriptorProto()}, nil
}

const mapEntryOption = "map_entry"

// mend makes good what Confluent's clients register and the compiler refuses. Python leaves out
// JSON names. Java used to spell out the entries of a map, as only a descriptor may.
func mend(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		spelt := slices.ContainsFunc(m.GetOptions().GetUninterpretedOption(), func(o *descriptorpb.UninterpretedOption) bool {
			return len(o.Name) == 1 && o.Name[0].GetNamePart() == mapEntryOption && o.GetIdentifierValue() == "true"
		})
		if spelt {
			m.Options, m.OneofDecl = &descriptorpb.MessageOptions{MapEntry: &spelt}, nil
		}
		for _, f := range m.Field {
			if spelt {
				f.Proto3Optional, f.OneofIndex = nil, nil
			}
			if f.JsonName == nil {
				f.JsonName = new(jsonName(f.GetName()))
			}
		}
		mend(m.NestedType)
	}
}

func jsonName(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
