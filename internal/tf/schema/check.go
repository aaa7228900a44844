package schema

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Check validates a string argument. Its error is a sentence without its full stop. It serves the framework's types too.
type Check func(string) error

// Validate checks those of the named arguments that are set.
func (c Check) Validate(call *server.Call, names ...string) {
	for _, name := range names {
		if value := call.Config.Get(name); tfvalue.IsSet(value) {
			c.Report(&call.Diagnostics, path.Root(name), tfvalue.String(value))
		}
	}
}

// Report checks one value.
func (c Check) Report(diagnostics *diag.Diagnostics, at path.Path, text string) {
	if err := c(text); err != nil {
		diagnostics.AddAttributeError(at, "Invalid value", err.Error()+".")
	}
}

// Validators gives the check for an attribute of a framework type.
func (c Check) Validators() []validator.String { return []validator.String{c} }

// Description implements validator.String.
func (Check) Description(context.Context) string { return "must be well formed" }

// MarkdownDescription implements validator.String.
func (c Check) MarkdownDescription(ctx context.Context) string { return c.Description(ctx) }

// ValidateString implements validator.String.
func (c Check) ValidateString(_ context.Context, request validator.StringRequest, response *validator.StringResponse) {
	if !request.ConfigValue.IsNull() && !request.ConfigValue.IsUnknown() {
		c.Report(&response.Diagnostics, request.Path, request.ConfigValue.ValueString())
	}
}

// The checks that several arguments have.
var (
	IsNamespace = isName(validation.IsDNS1123Label, "up to 63 lower-case letters, digits and '-'")
	IsName      = isName(validation.IsDNS1123Subdomain, "up to 253 lower-case letters, digits, '-' and '.'")
	IsServer    = Check(checkServer)
)

func isName(problems func(string) []string, form string) Check {
	return func(text string) error {
		if problems(text) != nil {
			return fmt.Errorf("%q must be a name of %s, with a letter or digit at each end", text, form)
		}
		return nil
	}
}

// checkServer does not quote the text, which may have a password.
func checkServer(text string) error {
	address, err := url.Parse(text)
	isHTTPS := err == nil && address.Scheme == "https" && address.Host != ""
	if !isHTTPS || address.User != nil || address.RawQuery+address.Fragment != "" {
		return errors.New("server must be a URL such as https://192.0.2.10:6443")
	}
	return nil
}

// IsDuration checks the argument of that name, so that time.ParseDuration fails on it only where it is not set.
func IsDuration(name string, least time.Duration) Check {
	return func(text string) error {
		given, err := time.ParseDuration(text)
		if err != nil || given < least {
			return fmt.Errorf(`%s must be a duration of %s or more, such as "90s" or "2h", and not %q`, name, least, text)
		}
		return nil
	}
}

// NotEmpty is ValidateNotEmpty for an attribute of a framework type.
var NotEmpty = []validator.String{stringvalidator.LengthAtLeast(1)}

// ValidateNotEmpty refuses an empty string for the named arguments.
func ValidateNotEmpty(call *server.Call, names ...string) {
	for _, name := range names {
		if tfvalue.IsSet(call.Config.Get(name)) && call.Config.String(name) == "" {
			call.Diagnostics.AddAttributeError(path.Root(name), "Invalid value", name+" must not be empty.")
		}
	}
}
