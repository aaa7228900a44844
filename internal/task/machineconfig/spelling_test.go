package machineconfig

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestValuesAreTheSameOnlyIfTheDriverMakesTheSameMachines(t *testing.T) {
	const other = "Amazonec2Config"
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, c := range []struct {
		kind, name string
		a, b       any
		same       bool
	}{
		{HarvesterKind, "diskInfo", `{"disks":[{"size":40,"bootOrder":1}]}`, "{ \"disks\": [ { \"bootOrder\": 1, \"size\": 40 } ] }\n", true},
		{HarvesterKind, "diskInfo", `{"disks":[{"size":40},{"size":1}]}`, `{"disks":[{"size":1},{"size":40}]}`, false},
		{HarvesterKind, "diskInfo", `{"disks":[{"size":40}]}`, `{"disks":[{"size":"40"}]}`, false},
		{HarvesterKind, "vmAffinity", `{"a": 1}`, encoded(`{"a":1}`), true},
		{HarvesterKind, "userData", "#cloud-config\npackages: [a] # why\n", encoded("\"packages\":\n- \"a\"\n"), true},
		{HarvesterKind, "userData", "a: 1\n", "## template: jinja\na: 1\n", false},
		{HarvesterKind, "userData", "#!/bin/sh\necho a\necho b", "#!/bin/sh\necho a echo b", false},
		{HarvesterKind, "userData", "password: \"0123\"", "password: 0123", false},
		{HarvesterKind, "sshPassword", "a: b", "a:  b", false},
		{HarvesterKind, "sshPassword", "secret", encoded("secret"), false},
		{HarvesterKind, "enableTpm", false, nil, true},
		{HarvesterKind, "diskSize", "0", nil, true},
		{HarvesterKind, "cpuCount", "0", nil, false},
		{other, "userdata", "#cloud-config\npackages: [a]", "#cloud-config\npackages:\n  - a\n", true},
		{other, "userdata", "#cloud-config\npackages: [a]", `{"packages": ["a"]}`, false},
		{other, "userdata", "#cloud-config\na: 1", encoded("#cloud-config\na: 1"), false},
		{other, "securityGroup", []any{"a", "b"}, []any{"b", "a"}, false},
	} {
		f := field{c.kind, c.name}
		if f.same(c.a, c.b) != c.same || f.same(c.b, c.a) != c.same {
			t.Errorf("%s of %s: %q and %q should be the same: %t", c.name, c.kind, c.a, c.b, c.same)
		}
	}
}

func TestAWriteOnlyValueIsMergedOverItsTwinOrRefusedUnquoted(t *testing.T) {
	userData := field{HarvesterKind, "userData"}
	merged, err := userData.mergeOver("chpasswd: {expire: false}\npackages: [a]", "chpasswd: {list: hunter2}")
	if want := "#cloud-config\nchpasswd:\n  expire: false\n  list: hunter2\npackages:\n- a\n"; merged != want || err != nil {
		t.Errorf("got %q, %v", merged, err)
	}
	if password, _ := (field{HarvesterKind, "sshPassword"}).mergeOver("a: 1", "b: 2"); password != "b: 2" {
		t.Errorf("a password was merged into %q", password)
	}
	for _, plain := range []string{"## template: jinja\na: 1", "a: 1"} {
		if _, err := userData.mergeOver(plain, "hunter2: ["); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("over %q: %v", plain, err)
		}
	}
}
