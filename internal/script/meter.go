package script

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// maxSteps bounds the turns of a script's loops, and the sizes of the values that they handle.
const maxSteps = 1 << 21

// bytesPerStep is how much text counts as one step.
const bytesPerStep = 16

var errTooLong = fmt.Errorf("the script takes more than %d steps", maxSteps)

// A meter bounds what expr's memory budget does not: nested loops, and values
// that are small in memory but huge when written out, because they repeat their parts.
type meter struct{ left int }

func (m *meter) charge(v any) {
	switch m.left--; v := v.(type) {
	case string:
		m.left -= len(v) / bytesPerStep
	case []any:
		for i := 0; i < len(v) && m.left >= 0; i++ {
			m.charge(v[i])
		}
	case map[string]any:
		for _, child := range v {
			if m.charge(child); m.left < 0 {
				return
			}
		}
	}
}

const meterName = "$metered"

// metered is called by scripts with the meter and a value, which it returns.
func metered(args ...any) (any, error) {
	m := args[0].(*meter)
	if m.charge(args[1]); m.left < 0 {
		return nil, errTooLong
	}
	return args[1], nil
}

// metering puts the meter around each loop's body, each variable's value and each list that is searched.
type metering struct{}

func (metering) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		wrap(&n.Node)
	case *ast.VariableDeclaratorNode:
		wrap(&n.Value)
	case *ast.BinaryNode:
		if _, isField := n.Right.(*ast.MemberNode); isField && n.Operator == "in" {
			wrap(&n.Right)
		}
	}
}

func wrap(node *ast.Node) { call(node, meterName, theMeter(), *node) }

func theMeter() ast.Node { return &ast.IdentifierNode{Value: "$meter"} }

// call puts a call of a function in a node's place.
func call(node *ast.Node, function string, arguments ...ast.Node) {
	ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments})
}
