package admission

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// expr is the text of a CEL expression. A user's text gets into one only through literal.
type expr string

// The expressions have no null values: null stands for "not there".
const (
	null    expr = "null"
	always  expr = "true"
	never   expr = "false"
	nothing expr = "[]"
)

// cel fills a template with expressions, and with nothing else.
func cel(template string, parts ...expr) expr {
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = string(part)
	}
	return expr(fmt.Sprintf(template, values...))
}

// literal gives a plain value as CEL, whose escapes in strings are Go's.
func literal(value any) expr {
	var parts []expr
	switch value := value.(type) {
	case string:
		return expr(strconv.Quote(value))
	case bool:
		return expr(strconv.FormatBool(value))
	case int:
		return expr(strconv.Itoa(value))
	case int64:
		return expr(strconv.FormatInt(value, 10))
	case float64:
		return expr(strconv.FormatFloat(value, 'e', -1, 64))
	case []string:
		for _, entry := range value {
			parts = append(parts, literal(entry))
		}
		return cel("[%s]", commas(parts))
	case []any:
		// The server refuses a list or map of mixed types, unless each value is dyn.
		for _, entry := range value {
			parts = append(parts, cel("dyn(%s)", literal(entry)))
		}
		return cel("[%s]", commas(parts))
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, cel("%s: dyn(%s)", literal(name), literal(value[name])))
		}
		return cel("{%s}", commas(parts))
	}
	return null
}

func commas(parts []expr) expr {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return expr(strings.Join(texts, ", "))
}

// chain joins parts as a balanced tree, since the parser limits how deep an expression may be.
func chain(operator, neutral expr, parts []expr) expr {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part expr) bool { return part == neutral })
	switch len(parts) {
	case 0:
		return neutral
	case 1:
		return cel("(%s)", parts[0])
	}
	half := len(parts) / 2
	return cel("(%s %s %s)", chain(operator, neutral, parts[:half]), operator, chain(operator, neutral, parts[half:]))
}

func allOf(parts ...expr) expr  { return chain("&&", always, parts) }
func anyOf(parts ...expr) expr  { return chain("||", never, parts) }
func concat(lists ...expr) expr { return chain("+", nothing, lists) }

// when gives list if the condition holds, and otherwise an empty one.
func when(condition, list expr) expr {
	if list == nothing {
		return nothing
	}
	return cel("(%s ? %s : [])", condition, list)
}

// fieldOf is null where parent is no map, or lacks the field.
func fieldOf(parent expr, name string) expr {
	return cel("(type(%[1]s) == map && %[2]s in %[1]s ? %[1]s[%[2]s] : dyn(null))", parent, literal(name))
}

// The operations of a JSON patch are maps until the very end, since a variable cannot hold a JSONPatch. Each gives a list of one.
func operation(op string, path, value expr) expr {
	return cel(`[{"op": dyn(%s), "path": dyn(%s), "value": dyn(%s)}]`, literal(op), path, value)
}

func add(path, value expr) expr { return operation("add", path, value) }
func remove(path expr) expr     { return operation("remove", path, null) }

func asJSONPatch(operations expr) expr {
	return cel(`%s.map(o, o.op == "add" ? JSONPatch{op: "add", path: o.path, value: o.value} : `+
		`o.op == "copy" ? JSONPatch{op: "copy", path: o.path, from: o.value} : JSONPatch{op: "remove", path: o.path})`, operations)
}

var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")

// pointer gives the JSON pointer through the named fields.
func pointer(names ...string) expr {
	var text string
	for _, name := range names {
		text += "/" + escapePointer.Replace(name)
	}
	return literal(text)
}

// program is the variables of a policy, in the order in which they may refer to each other. The server evaluates each at
// most once, and only if it is needed.
type program struct{ variables []any }

// define gives the expression that reads a new variable.
func (p *program) define(name string, value expr) expr {
	name += strconv.Itoa(len(p.variables))
	p.variables = append(p.variables, map[string]any{"name": name, "expression": string(cel("dyn(%s)", value))})
	return expr("variables." + name)
}
