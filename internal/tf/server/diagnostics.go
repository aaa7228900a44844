package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// OneOf checks that a string argument, if it is set and known, has one of the allowed values.
func (c *Call) OneOf(name string, allowed ...string) {
	if value := c.Config.Get(name); tfvalue.IsSet(value) && !slices.Contains(allowed, tfvalue.String(value)) {
		c.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name, fmt.Sprintf(`%s must be one of "%s".`, name, strings.Join(allowed, `", "`)))
	}
}

// diagnostics must come last in a response's literal, since encoding can add a problem.
func (c *Call) diagnostics() []*tfprotov6.Diagnostic {
	c.reportWarnings()
	if c.problem != nil {
		c.Diagnostics.AddError("Bug in Farrier", "A value does not fit its schema. Please report this: "+c.problem.Error())
	}
	var converted []*tfprotov6.Diagnostic
	for _, given := range c.Diagnostics {
		diagnostic := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: given.Summary(), Detail: given.Detail()}
		if given.Severity() == diag.SeverityError {
			diagnostic.Severity = tfprotov6.DiagnosticSeverityError
		}
		if located, ok := given.(diag.DiagnosticWithPath); ok {
			diagnostic.Attribute = attributePath(located.Path())
		}
		converted = append(converted, diagnostic)
	}
	return converted
}

func attributePath(from path.Path) *tftypes.AttributePath {
	to := tftypes.NewAttributePath()
	for _, step := range from.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			to = to.WithAttributeName(string(step))
		case path.PathStepElementKeyInt:
			to = to.WithElementKeyInt(int(step))
		case path.PathStepElementKeyString:
			to = to.WithElementKeyString(string(step))
		default:
			return to
		}
	}
	return to
}
