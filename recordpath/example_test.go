package recordpath_test

import (
	"errors"
	"fmt"
	"log"

	"partitioner/codec/json"
	"partitioner/record"
	"partitioner/recordpath"
)

func Example() {
	day, err := recordpath.Compile("format(/created_at, 'yyyy-MM-dd')")
	if err != nil {
		log.Fatal(err)
	}
	scope := &recordpath.Scope{Arena: new(record.Arena)}
	var values []record.Value
	for _, line := range []string{`{"created_at": 1718461845123}`, `{"created_at": "2024-02-29T23:30:00-02:00"}`} {
		scope.Arena.Reset() // the last record's values end here
		order, err := json.Parse(scope.Arena, []byte(line))
		if err != nil {
			log.Fatal(err)
		}
		if values, err = day.Select(values[:0], scope, order); err != nil {
			log.Fatal(err)
		}
		fmt.Println(values[0].Str())
	}
	// Output:
	// 2024-06-15
	// 2024-03-01
}

func ExamplePath_Holds() {
	order, _ := json.Parse(new(record.Arena), []byte(`{"paid": true, "lines": [{"qty": 1}, {"qty": 5}]}`))
	bulk, _ := recordpath.Compile("/paid = true and /lines[*]/qty > 3")
	fmt.Println(bulk.Holds(new(recordpath.Scope), order))
	// Output: true <nil>
}

func ExamplePath_Locate() {
	order, _ := json.Parse(new(record.Arena), []byte(`{"lines": [{"qty": 1}, {"qty": 5, "sku": "CB-2M"}]}`))
	skus, _ := recordpath.Compile("/lines[*]/sku")
	locations, _ := skus.Locate(nil, new(recordpath.Scope), order)
	for _, at := range locations {
		fmt.Println(at.Keys[1].Index, at.Exists)
	}
	// Output:
	// 0 false
	// 1 true
}

func ExamplePath_Check() {
	schema := &record.Schema{Kind: record.Record, Fields: []record.Field{{Name: "state", Type: &record.Schema{Kind: record.String}}}}
	path, _ := recordpath.Compile("toUpperCase(/stat)")
	_, problems := path.Check(schema, nil)
	fmt.Println(problems[0])
	// Output: column 14: the schema has no field "stat" here; did you mean "state"?
}

func ExampleError_Caret() {
	_, err := recordpath.Compile("/lines[*][./qty > ]")
	if fault, ok := errors.AsType[*recordpath.Error](err); ok {
		fmt.Println(fault.Caret(), fault.Message)
	}
	// Output:
	// /lines[*][./qty > ]
	//                   ^ expected a path, a function or a constant, found "]"
}
