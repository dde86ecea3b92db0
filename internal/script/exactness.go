package script

import (
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// expr's own integers wrap, and its fractions are binary: 0.1 + 0.2 is not 0.3. So operators
// and rounding functions become calls of these, which leave all but numbers to expr.
const (
	calculateName = "$calculate"
	compareName   = "$compare"
	convertName   = "$convert"
	sumName       = "$sum"
)

func exactArithmetic() []expr.Option {
	return []expr.Option{
		expr.Patch(exactness{}),
		expr.Function(calculateName, func(args ...any) (any, error) {
			return args[0].(*meter).calculate(args[1], args[2].(string)[0], args[3])
		}),
		expr.Function(compareName, func(args ...any) (any, error) { return compare(args[0], args[1].(string), args[2]), nil }),
		expr.Function(convertName, func(args ...any) (any, error) { return convert(args[0].(string), args[1]) }),
		expr.Function(sumName, func(args ...any) (any, error) { return args[0].(*meter).sum(args[1].([]any)) }),
	}
}

type exactness struct{}

func (exactness) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		operator := &ast.StringNode{Value: n.Operator}
		switch n.Operator {
		case "+", "-", "*", "/":
			call(node, calculateName, theMeter(), n.Left, operator, n.Right)
		case "<", "<=", ">", ">=", "==", "!=":
			if mayBeNumber(n.Left) && mayBeNumber(n.Right) {
				call(node, compareName, n.Left, operator, n.Right)
			}
		}
	case *ast.UnaryNode:
		switch n.Node.(type) {
		case *ast.IntegerNode, *ast.FloatNode:
		default:
			if n.Operator == "-" {
				call(node, calculateName, theMeter(), n.Node, &ast.StringNode{Value: "*"}, &ast.IntegerNode{Value: -1})
			}
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "abs", "ceil", "floor", "round", "int", "float":
			call(node, convertName, &ast.StringNode{Value: n.Name}, n.Arguments[0])
		case "sum":
			terms := &ast.BuiltinNode{Name: "map", Arguments: slices.Clone(n.Arguments)}
			if len(n.Arguments) == 1 {
				terms.Arguments = append(terms.Arguments, &ast.PredicateNode{Node: &ast.PointerNode{}})
			}
			terms.SetLocation(n.Location())
			call(node, sumName, theMeter(), terms)
		}
	}
}

func mayBeNumber(node ast.Node) bool {
	switch node.(type) {
	case *ast.StringNode, *ast.NilNode, *ast.BoolNode:
		return false
	}
	return true
}
