package kubeconfig_test

import (
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/kubeconfig"
)

func TestAKubeconfigThatDoesNotParseGivesItsReasonAndNoValue(t *testing.T) {
	const user = "users:\n- name: a\n  user:\n    "
	for text, want := range map[string]string{
		user + "token: 47114711":                                   "line 4: token must be a string",
		user + "token: *s4711":                                     "an alias refers to no anchor",
		user + "token: \"s4711":                                    "line 4",
		user + "token: s4711: x":                                   "line 4: mapping values are not allowed",
		user + "client-key-data: s4711!":                           "line 4: client-key-data must be base64",
		user + "exec: {args: s4711}":                               "line 4: args must be a list",
		user + "auth-provider: {config: {a: [4711]}}":              "line 4: each value of config must be a string",
		user + "token: s4711\n- name: a":                           `line 5: duplicate name "a" in users`,
		"users:\n\t- token: s4711":                                 "not tabs",
		"users: {token: s4711}":                                    "line 1: users must be a list",
		"apiVersion: v1\nkind: Secret\ndata: s4711":                "line 2: kind must be Config",
		"apiVersion: v2\nkind: Config":                             "line 1: apiVersion must be v1",
		"czQ3MTE4711=":                                             "base64decode()",
		"- s4711":                                                  "line 1: the document must be a map",
		`{"users": [{"user": {"token": "s4711"}]}`:                 "not valid",
		"clusters:\n- cluster: {insecure-skip-tls-verify: 'true'}": "line 2: insecure-skip-tls-verify must be true or false",
	} {
		_, err := kubeconfig.Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "4711") {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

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
