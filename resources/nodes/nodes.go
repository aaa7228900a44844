// Package nodes holds farrier_node and farrier_kubeadm_token.
package nodes

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/tf/lifecycle"
)

// joinTimeout covers a machine's boot, its packages and its images.
const joinTimeout = 20 * time.Minute

// forJoin gives a step that may wait for a machine its longer default.
func forJoin(limit lifecycle.Timeout) lifecycle.Timeout {
	limit.Default = joinTimeout
	return limit
}

// duration reads an argument that tfcheck.Duration has checked, and reports whether it is set.
func duration(value types.String) (time.Duration, bool) {
	d, err := time.ParseDuration(value.ValueString())
	return d, err == nil
}
