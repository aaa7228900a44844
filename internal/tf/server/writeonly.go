package server

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Revision is the attribute that every resource type with write-only arguments has, and no other.
const Revision = "revision"

func RevisionAttribute() *tfprotov6.SchemaAttribute {
	return Computed(Revision, tftypes.String, "Changes with each write of write-only values.")
}

// PlanRevision is for every plan of a write. Whether write-only values will be among what is written may still change
// until apply.
func (c *Call) PlanRevision() {
	c.State.SetRevision("")
	if len(c.Config.givenWriteOnly()) > 0 {
		c.State.SetUnknown(Revision)
	}
}

// SetRevision sets Revision if the type has it, and to null for "".
func (v *Values) SetRevision(revision string) {
	if v.Has(Revision) {
		v.SetStringOrNull(Revision, revision)
	}
}

// Arguments gives what a create or an update is to write: Planned, with the write-only values of Config. The rest of
// Config will not do, because the CLI applies ignore_changes to it only for a plan.
func (c *Call) Arguments() *Values {
	arguments := c.Planned.Clone()
	arguments.Copy(c.Config, arguments.layout.writeOnly...)
	return arguments
}

func (v *Values) givenWriteOnly() []string {
	return slices.DeleteFunc(slices.Clone(v.layout.writeOnly), v.IsNull)
}

// refuseWriteOnly is for a CLI that would store the values.
func (c *Call) refuseWriteOnly() {
	for _, name := range c.Config.givenWriteOnly() {
		c.Diagnostics.AddAttributeError(path.Root(name), "Write-only argument not supported", name+" needs Terraform 1.11 or OpenTofu 1.11, or later.")
	}
}

// refuseIgnoredWriteOnly stops an update whose plan did not see its write-only values. For ignore_changes the CLI
// puts the state's null in their place, which a plan cannot tell from their removal.
func (c *Call) refuseIgnoredWriteOnly() {
	if given := c.Config.givenWriteOnly(); len(given) > 0 && c.Planned.IsNull(Revision) {
		c.Diagnostics.AddAttributeError(path.Root(given[0]), "Write-only argument in ignore_changes",
			fmt.Sprintf("ignore_changes makes %[1]s look removed to every plan, so nothing was written. Take it out of ignore_changes, and do not "+
				"use all. To write it only when you choose, set %[1]s_version.", given[0]))
	}
}
