package schema

import (
	"errors"
	"fmt"
	"regexp"
)

// IsDriver checks the name of one of Rancher's node drivers.
var IsDriver = Check(func(text string) error {
	if text == "vsphere" {
		return errors.New(`the driver for vSphere is called "vmwarevsphere"`)
	}
	if !regexp.MustCompile(`^[a-z][a-z0-9]*$`).MatchString(text) {
		return fmt.Errorf("%q must be the name of a node driver, in lower-case letters and digits, such as amazonec2", text)
	}
	return nil
})
