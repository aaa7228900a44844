package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// A block that is not known yet may turn out to have some.
	blocks := slices.Collect(maps.Keys(c.Config.layout.nested))
	if len(c.Config.givenWriteOnly()) > 0 || slices.ContainsFunc(blocks, c.Config.hasUnknownBlock) {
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
	arguments.setNestedWriteOnly(c.Config)
	return arguments
}

// givenWriteOnly lists the write-only attributes that are set, those inside blocks by their dotted paths.
func (v *Values) givenWriteOnly() []string {
	given := slices.DeleteFunc(slices.Clone(v.layout.writeOnly), v.IsNull)
	for _, name := range slices.Sorted(maps.Keys(v.layout.nested)) {
		given = append(given, v.layout.nested[name].given(name, v.Encoded(name))...)
	}
	return given
}

// rootOf gives the top-level attribute or block of a dotted path.
func rootOf(dotted string) path.Path {
	name, _, _ := strings.Cut(dotted, ".")
	return path.Root(name)
}

// refuseWriteOnly is for a CLI that would store the values.
func (c *Call) refuseWriteOnly() {
	for _, name := range c.Config.givenWriteOnly() {
		c.Diagnostics.AddAttributeError(rootOf(name), "Write-only argument not supported", name+" needs Terraform 1.11 or OpenTofu 1.11, or later.")
	}
}

// refuseIgnoredWriteOnly stops an update whose plan did not see its write-only values. For ignore_changes the CLI
// puts the state's null in their place, which a plan cannot tell from their removal.
func (c *Call) refuseIgnoredWriteOnly() {
	given := c.Config.givenWriteOnly()
	if len(given) == 0 {
		return
	}
	// An ignored block may have other entries in the plan than in the configuration.
	lacksEntry := len(c.Arguments().givenWriteOnly()) < len(given)
	if c.Planned.IsNull(Revision) || lacksEntry {
		c.Diagnostics.AddAttributeError(rootOf(given[0]), "Write-only argument in ignore_changes",
			fmt.Sprintf("ignore_changes makes %[1]s look removed to every plan, so nothing was written. Take it out of ignore_changes, and do not "+
				"use all. To write it only when you choose, set %[1]s_version.", given[0]))
	}
}
