package resourceset

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"
	"unicode"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
)

// Anyone who can create a ResourceSet writes these templates, so one set gets a budget.
const (
	maxOutput = 32 << 20
	maxValue  = 4 << 20
	maxSteps  = 1_000_000
	// maxWork bounds the sum of the sizes of all values, and so the time.
	maxWork = 256 << 20
)

var errBudget error = unknownError{fmt.Errorf("its templates pass the limit of %d MiB of output, %d MiB in one value, or %d steps",
	maxOutput>>20, maxValue>>20, maxSteps)}

type budget struct {
	values              input
	output, steps, work int
	text                bytes.Buffer
	allFunctions        template.FuncMap
}

func (b *budget) Write(p []byte) (int, error) {
	b.output += len(p)
	if b.output > maxOutput {
		return 0, errBudget
	}
	return b.text.Write(p)
}

// meter follows every command of a template.
func (b *budget) meter(value any) (any, error) {
	size := sizeOf(reflect.ValueOf(value), maxValue, 0)
	b.steps, b.work = b.steps+1, b.work+size
	if size > maxValue || b.steps > maxSteps || b.work > maxWork {
		return nil, errBudget
	}
	return value, nil
}

// sizeOf estimates the printed size of a value, giving up past the limit, which also ends a cycle.
func sizeOf(value reflect.Value, limit, depth int) int {
	size := 8
	switch kind := value.Kind(); {
	case depth > 100:
		return limit + 1
	case kind == reflect.String:
		size += value.Len()
	case kind == reflect.Interface:
		return sizeOf(value.Elem(), limit, depth)
	case kind == reflect.Slice || kind == reflect.Map:
		for _, element := range value.Seq2() {
			size += sizeOf(element, limit-size, depth+1)
			if size > limit {
				break
			}
		}
	}
	return size
}

func (b *budget) functions() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	functions["meter"] = b.meter
	functions["inputs"] = func() input { return b.values }
	functions["slugify"] = slugify
	toYAML := func(value any) (string, error) {
		text, err := kubeyaml.Marshal(value)
		return string(text), err
	}
	functions["toYaml"], functions["mustToYaml"] = toYAML, toYAML
	// These can make a huge value in one call, before the meter sees it.
	for _, name := range []string{
		"repeat", "indent", "nindent", "until", "untilStep", "seq", "replace", "join",
		"regexReplaceAll", "mustRegexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAllLiteral",
	} {
		functions[name] = refusingHugeProducts(reflect.ValueOf(functions[name]))
	}
	return functions
}

// functionsIn returns those that a template may name. Adding all to each would take longer than rendering it.
func (b *budget) functionsIn(text string) template.FuncMap {
	if b.allFunctions == nil {
		b.allFunctions = b.functions()
	}
	named := template.FuncMap{"meter": b.meter}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }) {
		if function, known := b.allFunctions[word]; known {
			named[word] = function
		}
	}
	return named
}

// refusingHugeProducts wraps a function whose result is at most the product of its two largest arguments.
func refusingHugeProducts(function reflect.Value) any {
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		largest, second := 1.0, 1.0
		weigh := func(size float64) { largest, second = max(largest, size), max(second, min(largest, size)) }
		for _, arg := range args {
			if numbers, variadic := arg.Interface().([]int); variadic {
				for _, number := range numbers {
					weigh(max(float64(number), -float64(number)))
				}
			} else if arg.CanInt() {
				weigh(max(float64(arg.Int()), -float64(arg.Int())))
			} else {
				weigh(float64(sizeOf(arg, maxValue, 0)))
			}
		}
		if largest > maxValue || largest*second > maxOutput {
			panic(errBudget) // text/template turns a function's panic into its error.
		}
		if function.Type().IsVariadic() {
			return function.CallSlice(args)
		}
		return function.Call(args)
	}).Interface()
}

// slugify cuts at a word so as to fit a label value, as the operator does.
func slugify(text string) string {
	const longest = 63
	text = slug.Make(text)
	if len(text) <= longest {
		return text
	}
	if cut := strings.LastIndexByte(text[:longest+1], '-'); cut > 0 {
		return text[:cut]
	}
	return text[:longest]
}

func (b *budget) parse(text string) (*template.Template, error) {
	parsed, err := template.New("").Delims("<<", ">>").Option("missingkey=error").Funcs(b.functionsIn(text)).Parse(text)
	if err != nil {
		return nil, failureAt("a template does not parse", err)
	}
	for _, defined := range parsed.Templates() {
		addMeters(defined.Root)
	}
	return parsed, nil
}

func (b *budget) execute(parsed *template.Template, values input) ([]byte, error) {
	b.values = values
	b.text.Reset()
	if err := parsed.Execute(b, nil); errors.Is(err, errBudget) {
		return nil, errBudget
	} else if err != nil {
		return nil, failureAt("a template fails with its inputs", err)
	}
	if jsonstream.HasTooManyValues(b.text.Bytes()) {
		return nil, unknownError{fmt.Errorf("a template's output has more than the limit of %d values", jsonstream.MaxValues)}
	}
	return b.text.Bytes(), nil
}

var errorLine = regexp.MustCompile(`^template: [^:]*:(\d+)`)

// failureAt keeps only the line of a template's error, since the rest can quote its inputs.
func failureAt(what string, err error) error {
	if line := errorLine.FindStringSubmatch(err.Error()); line != nil {
		return fmt.Errorf("%s, on its line %s", what, line[1])
	}
	return errors.New(what)
}

func meterCommand(args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{parse.NewIdentifier("meter")}, args...)}
}

// addMeters makes every command, every turn of a loop and every call of a template pass through the meter.
func addMeters(node parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		if node == nil {
			return
		}
		for _, child := range node.Nodes {
			addMeters(child)
		}
		tick := meterCommand(&parse.StringNode{NodeType: parse.NodeString, Quoted: `""`})
		pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{tick}}
		node.Nodes = append([]parse.Node{&parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}}, node.Nodes...)
	case *parse.PipeNode:
		if node == nil {
			return
		}
		var commands []*parse.CommandNode
		for _, command := range node.Cmds {
			for _, arg := range command.Args {
				addMeters(arg)
			}
			commands = append(commands, command, meterCommand())
		}
		node.Cmds = commands
	case *parse.ActionNode:
		addMeters(node.Pipe)
	case *parse.TemplateNode:
		addMeters(node.Pipe)
	case *parse.ChainNode:
		addMeters(node.Node)
	case *parse.IfNode:
		addBranchMeters(&node.BranchNode)
	case *parse.RangeNode:
		addBranchMeters(&node.BranchNode)
	case *parse.WithNode:
		addBranchMeters(&node.BranchNode)
	}
}

func addBranchMeters(branch *parse.BranchNode) {
	addMeters(branch.Pipe)
	addMeters(branch.List)
	addMeters(branch.ElseList)
}
