package schema

import (
	"fmt"
	"regexp"
)

// IsDriver checks the name of one of Rancher's node drivers.
var IsDriver = Check(func(text string) error {
	if text == "vsphere" {
		return fmt.Errorf("Rancher calls the driver %q %q", text, "vmwarevsphere") //nolint:staticcheck // It starts with a name.
	}
	if isPlain, _ := regexp.MatchString(`^[a-z][a-z0-9]*$`, text); !isPlain {
		return fmt.Errorf("%q must be the name of a node driver, in lower-case letters and digits, such as amazonec2", text)
	}
	return nil
})
