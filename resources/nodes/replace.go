package nodes

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

// A replacement is a change that deletes something, which an update never does.
type replacement struct {
	// attribute is what the plan blames.
	attribute string
	reason    string
}

// Error is how an update refuses the change, before it writes.
func (r *replacement) Error() string { return r.reason + ". " + apply.NeedsReplacement }

// plan shows the replacement if this plan may, and otherwise says that apply will refuse it.
func (r *replacement) plan(site *lifecycle.Site, response *resource.ModifyPlanResponse) {
	if site.MayReplace() {
		response.RequiresReplace.Append(path.Root(r.attribute))
		return
	}
	response.Diagnostics.AddWarning("Cannot update in place", fmt.Sprintf("This needs a replacement, because %s. This plan cannot show one: "+
		"a value was unknown, or the resource was not refreshed. So apply fails, unless you plan again or use -replace.", r.reason))
}

// move is the replacement of what, such as "Node a", which stays on the site's former cluster.
func move(site *lifecycle.Site, what string) *replacement {
	reason := fmt.Sprintf("cluster %q is another one than %q, which has %s", site.Next.Cluster.ValueString(), site.Prior.Cluster.ValueString(), what)
	return &replacement{attribute: lifecycle.Name, reason: reason}
}
