package recordpath

import "slices"

// FieldNames returns the names of the fields that p spells out, at any depth and in any of its parts.
func (p *Path) FieldNames() (names []string) {
	tokens, _ := lex(p) // it has compiled
	nameFollows := false
	for i, t := range tokens {
		if nameFollows && (t.kind == nameToken || t.kind == stringToken) {
			names = append(names, t.text)
		}
		opensList := t.is("[") && tokens[i+1].kind == stringToken
		continuesList := t.is(",") && inBrackets(tokens[:i])
		nameFollows = t.is("/") || t.is("//") || opensList || continuesList
	}
	return names
}

// inBrackets reports whether tokens end with an open bracket and a list of quoted names.
func inBrackets(tokens []token) bool {
	for _, token := range slices.Backward(tokens) {
		if token.kind != stringToken && !token.is(",") {
			return token.is("[")
		}
	}
	return false
}
