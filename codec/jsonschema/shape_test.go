package jsonschema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"partitioner/codec/json"
	"partitioner/record"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomSchema(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, `true`, `false`, `{}`, `{"$ref":"#"}`, `{"type":"null"}`, `{"type":"integer"}`, `{"type":["number","string"]}`,
			`{"type":"string","minLength":2}`, `{"enum":[1,"a"]}`, `{"type":"boolean"}`, `{"$ref":"#","type":"object"}`)
	}
	sub := func() string { return randomSchema(random, random.IntN(depth)) }
	var rules []string
	for _, rule := range []string{
		`"type":` + pick(random, `"object"`, `"array"`, `["object","null"]`, `"number"`),
		`"properties":{"a":` + sub() + `,"b":` + sub() + `}`,
		`"required":` + pick(random, `["a"]`, `["a","b"]`, `["c"]`),
		`"additionalProperties":` + sub(),
		`"items":` + sub(),
		pick(random, `"oneOf"`, `"anyOf"`, `"allOf"`) + `:[` + sub() + `,` + sub() + `]`,
	} {
		if random.IntN(4) == 0 {
			rules = append(rules, rule)
		}
	}
	return "{" + strings.Join(rules, ",") + "}"
}

func randomValue(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, `null`, `true`, `1`, `1.0`, `1.5`, `123456789012345678901234`, `"a"`, `"ab"`, `[]`, `{}`)
	}
	a, b := randomValue(random, random.IntN(depth)), randomValue(random, random.IntN(depth))
	return pick(random, a, `[`+a+`,`+b+`]`, `{"a":`+a+`}`, `{"a":`+a+`,"b":`+b+`}`, `{"c":`+a+`,"b":`+b+`}`)
}

func TestShapesAgreeWithTheValidator(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	verdicts := map[bool]int{}
	for range 1500 {
		draft := pick(random, "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema")
		text := strings.Replace(fmt.Sprintf(`{"$schema":%q,%s`, draft, randomSchema(random, 3)[1:]), ",}", "}", 1)
		schema := parse(t, text)
		for range 30 {
			data := randomValue(random, 3)
			value, _ := json.Parse(new(record.Arena), []byte(data))
			instance, _ := generic(value)
			valid := schema.compiled.Validate(instance) == nil
			if verdicts[valid]++; schema.shape.accepts(value) != valid {
				t.Fatalf("%s under %s: the validator says %v", data, text, valid)
			}
		}
	}
	if min(verdicts[true], verdicts[false]) < 5000 {
		t.Errorf("the cases are one-sided: %v", verdicts)
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, width := range []int{20, 2000} {
		var properties, fields []string
		for i := range width {
			types := []string{`{"oneOf":[{"type":"null"},{"type":"string"}]}`, `{"type":"integer"}`, `{"type":"number"}`}
			properties = append(properties, fmt.Sprintf(`"f%d":%s`, i, types[i%3]))
			fields = append(fields, fmt.Sprintf(`"f%d":%s`, i, []string{`"abc"`, "12", "1.5"}[i%3]))
		}
		schema := parse(b, `{"properties":{`+strings.Join(properties, ",")+`}}`)
		value, _ := json.Parse(new(record.Arena), []byte("{"+strings.Join(fields, ",")+"}"))
		for name, shape := range map[string]*shape{"shape": schema.shape, "validator": nil} {
			b.Run(fmt.Sprint(name, width), func(b *testing.B) {
				schema.shape = shape
				var out []byte
				for b.Loop() {
					out, _ = schema.Append(out[:0], value)
				}
			})
		}
	}
}
