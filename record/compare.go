package record

// WalkPairs calls visit for each pair of Record schemas that are at the same path in a and
// b and are not the same node, parents first, until one call fails. It looks through null,
// and passes over unions with more than one other branch.
func WalkPairs(a, b *Schema, visit func(path string, a, b *Schema) error) error {
	seen := map[[2]*Schema]bool{}
	var walk func(path string, a, b *Schema) error
	walk = func(path string, a, b *Schema) error {
		if a, b = a.soleBranch(), b.soleBranch(); a == nil || b == nil || a == b || a.Kind != b.Kind || seen[[2]*Schema{a, b}] {
			return nil
		}
		seen[[2]*Schema{a, b}] = true
		if a.Kind != Record {
			return walk(path+"[*]", a.Elem, b.Elem)
		}
		if err := visit(path, a, b); err != nil {
			return err
		}
		types := b.fieldTypes()
		for _, field := range a.Fields {
			if err := walk(path+"/"+field.Name, field.Type, types[field.Name]); err != nil {
				return err
			}
		}
		return nil
	}
	return walk("", a, b)
}

// FieldsNotIn names the fields of s that other lacks.
func (s *Schema) FieldsNotIn(other *Schema) (names []string) {
	types := other.fieldTypes()
	for _, field := range s.Fields {
		if _, found := types[field.Name]; !found {
			names = append(names, field.Name)
		}
	}
	return names
}

func (s *Schema) fieldTypes() map[string]*Schema {
	types := make(map[string]*Schema, len(s.Fields))
	for _, field := range s.Fields {
		types[field.Name] = field.Type
	}
	return types
}

// soleBranch returns the one choice of s that is not null, or nil.
func (s *Schema) soleBranch() (sole *Schema) {
	for _, choice := range s.Choices() {
		if choice != nil && choice.Kind == Null {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = choice
	}
	return sole
}
