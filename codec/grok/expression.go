package grok

import (
	"errors"

	"partitioner/internal/javaregex"
)

// An expression is one compiled grok expression.
type expression struct {
	finder   *javaregex.Finder
	captures []capture
	fields   *field
}

func compile(source string, patterns map[string]string) (*expression, error) {
	expanded := expansion{custom: patterns}
	if err := expanded.add(source); err != nil {
		return nil, err
	}
	if len(expanded.captures) == 0 {
		return nil, errors.New("it captures nothing; name a field, as in %{WORD:name}")
	}
	fields, err := fieldsOf(expanded.captures)
	if err != nil {
		return nil, err
	}
	regex, err := javaregex.Compile(expanded.regex.String())
	if err != nil {
		return nil, err
	}
	groups := make([]string, len(expanded.captures))
	for i := range groups {
		groups[i] = groupName(i)
	}
	return &expression{regex.Finder(groups...), expanded.captures, fields}, nil
}
