package ranchersecret

import (
	"strings"
	"testing"
)

func TestKeysAreCheckedWhereTheTypeFixesThem(t *testing.T) {
	for _, c := range []struct{ secretType, keys, want string }{
		{"Opaque", "anything at.all", ""},
		{"Opaque", "a/b", `"a/b" cannot be`},
		{"example.com/own", "", ""},
		{"rke.cattle.io/auth-config", "identityToken", ""},
		{"rke.cattle.io/auth-config", "user password", `has no key "user"`},
		{"rke.cattle.io/auth-config", "", "needs one of"},
		{"kubernetes.io/basic-auth", "password auth", ""},
		{"kubernetes.io/basic-auth", "token", "needs one of the keys username, password"},
		{"kubernetes.io/tls", "tls.crt tls.key ca.crt", ""},
		{"kubernetes.io/tls", "tls.crt", "needs the key tls.key"},
		{"kubernetes.io/dockerconfigjson", "dockerconfigjson", "needs the key .dockerconfigjson"},
	} {
		err := CheckKeys(c.secretType, strings.Fields(c.keys))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.secretType, c.keys, err, c.want)
		}
	}
}

func TestAMisspeltWellKnownTypeIsRefused(t *testing.T) {
	for secretType, valid := range map[string]bool{
		"Opaque": true, "kubernetes.io/tls": true, "bootstrap.kubernetes.io/token": true, "rke.cattle.io/auth-config": true,
		"kubernetes.io/TLS": false, "kubernetes.io/basic_auth": false, "rke.cattle.io/authconfig": false,
	} {
		if err := CheckType(secretType); (err == nil) != valid {
			t.Errorf("%s: got %v", secretType, err)
		}
	}
}
