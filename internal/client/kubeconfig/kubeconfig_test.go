package kubeconfig_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

func FuzzNoErrorQuotesTheToken(f *testing.F) {
	const token = "c4n4ry0123456789"
	for _, seed := range [][2]string{
		{"users: [{name: a, user: {token: ", "}}]"}, {"users: [{name: a, user: {token: ", "}}, {name: a}]"}, {"users:\n- user:\n    token: *", ""},
		{"users:\n- user:\n    token: !!int ", ""}, {"users:\n- user:\n    token: \"", ""}, {"users:\n- user:\n\ttoken: ", "\r\n"}, {"", ""},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		// A name is no secret, and is quoted where it comes twice.
		if _, err := kubeconfig.Parse(before + token + after); err != nil && strings.Contains(err.Error(), token) && !strings.Contains(err.Error(), "duplicate name") {
			t.Error(err)
		}
	})
}
