package driver

import (
	"regexp"
	"strings"
)

// A Result is what a command printed. Its methods read the text meant for
// people, because asking for JSON as well would double the number of commands.
type Result struct {
	ExitCode       int // -1 if it was killed
	Stdout, Stderr string
}

// Text returns all the output.
func (r Result) Text() string { return r.Stdout + r.Stderr }

// Says reports whether the output contains phrase, however either is wrapped or aligned.
func (r Result) Says(phrase string) bool { return strings.Contains(OneLine(r.Text()), OneLine(phrase)) }

// OneLine replaces each run of white space with one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Errors returns each error on one line: the summary, "with <address>," and the detail.
// The quoted configuration is left out, so that a test cannot match its own input.
func (r Result) Errors() []string { return r.diagnostics("Error: ") }

// Warnings is like Errors. The CLI prints only the first few of several warnings with the same summary.
func (r Result) Warnings() []string { return r.diagnostics("Warning: ") }

var (
	section = regexp.MustCompile(`(?m)^(Error: |Warning: |─────|(Apply|Destroy) complete!|No changes\.|(Terraform|OpenTofu) (used|will|planned) |\S+\.\S+: [A-Z][a-z]+( [a-z]+)?(\.\.\.| after \d))`)
	snippet = regexp.MustCompile(`(?m)^  on \S+ line \d+.*\n( *\d+:.*\n| +[├│].*\n)*`)
)

func (r Result) diagnostics(severity string) []string {
	var found []string
	for _, text := range []string{r.Stdout, r.Stderr} {
		starts := append(section.FindAllStringIndex(text, -1), []int{len(text)})
		for i := range len(starts) - 1 {
			diagnostic, ok := strings.CutPrefix(text[starts[i][0]:starts[i+1][0]], severity)
			if ok && !strings.HasPrefix(diagnostic, "Provider development overrides") {
				found = append(found, OneLine(snippet.ReplaceAllString(diagnostic, "")))
			}
		}
	}
	return found
}

// An Action is what a plan does to a resource.
type Action string

// The actions. A resource that the plan leaves alone has NoOp.
const (
	NoOp    Action = ""
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

var (
	announcement = regexp.MustCompile(`(?m)^  # (.+?) (?:is tainted, so (?:it )?)?(?:will|must) be (created|updated|replaced|destroyed)\b`)
	actions      = map[string]Action{"created": Create, "updated": Update, "replaced": Replace, "destroyed": Delete}
)

// Changes returns the action for each address in the plan that a plan, apply or destroy printed.
func (r Result) Changes() map[string]Action {
	changes := map[string]Action{}
	for _, match := range announcement.FindAllStringSubmatch(r.Stdout, -1) {
		changes[match[1]] = actions[match[2]]
	}
	return changes
}
