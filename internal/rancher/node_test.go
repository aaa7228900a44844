package rancher_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/rancher"
)

func TestAShellPassesEveryValueOnUnchanged(t *testing.T) {
	for _, value := range []string{"plain", "two words", "it's", `"quoted"`, "$(echo no)", "`echo no`", "a;b|c&d", "*", `back\slash`, "#", "~", "é"} {
		node := rancher.Node{
			Roles: []string{"worker", "etcd"}, Labels: map[string]string{"b": value, "a": ""}, Taints: []string{"k=" + value + ":NoSchedule"},
			Name: value, Address: value, InternalAddress: value,
		}
		command := rancher.Registration{NodeCommand: `printf '%s\n'`}.For(node).NodeCommand
		output, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
		want := []string{
			"--etcd", "--worker", "--label", "a=", "--label", "b=" + value, "--taints", "k=" + value + ":NoSchedule",
			"--node-name", value, "--address", value, "--internal-address", value, "",
		}
		if got := strings.Split(string(output), "\n"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", command, got, err)
		}
	}
}

func TestAWindowsCommandNamesEachParameterOnce(t *testing.T) {
	registration := rancher.Registration{
		WindowsNodeCommand:         "./install.ps1 -Label 'cattle.io/os=windows' -Token t -Worker",
		InsecureWindowsNodeCommand: `PowerShell -Command "& {docker run rancher/rancher-agent bootstrap | iex}"`,
	}.For(rancher.Node{
		Roles: []string{"etcd"}, Labels: map[string]string{"b": "$env:x", "a": "1"}, Taints: []string{"k:NoSchedule", "l=v:NoExecute"},
		Name: "it's ‘one’", Address: "192.0.2.1", InternalAddress: "Ethernet 2",
	})
	want := "./install.ps1 -Label 'cattle.io/os=windows,a=1,b=$env:x' -Token t -Worker -Taint 'k:NoSchedule,l=v:NoExecute' " +
		"-NodeName 'it''s ‘‘one’’' -Address '192.0.2.1' -InternalAddress 'Ethernet 2'"
	if registration.WindowsNodeCommand != want {
		t.Errorf("got  %s\nwant %s", registration.WindowsNodeCommand, want)
	}
	if registration.InsecureWindowsNodeCommand != "" || registration.NodeCommand != "" {
		t.Errorf("a command that Rancher did not give, or that takes no parameters, was made up: %+v", registration)
	}
}

func TestWhatKubernetesWillRefuseIsDoubted(t *testing.T) {
	good := rancher.Node{Labels: map[string]string{"example.com/pool": "gpu", "empty": ""}, Taints: []string{"k:NoExecute"}, Name: "Node-1"}
	if doubts := good.Doubts(); doubts != nil {
		t.Errorf("got %q", doubts)
	}
	bad := rancher.Node{Labels: map[string]string{"zone": "eu west"}, Taints: []string{"a b:NoSchedule"}, Name: "node_1"}
	if doubts := bad.Doubts(); len(doubts) != 3 {
		t.Errorf("got %q, want one for the label, the taint and the name", doubts)
	}
}

func FuzzAnAcceptedTaintIsOneEntryWithAnEffect(f *testing.F) {
	for _, seed := range []string{"k=v:NoSchedule", "k:NoExecute", "k=:PreferNoSchedule", "k=v", "a,b:NoSchedule", "k:NoSchedule\n", "k\n:NoSchedule", ":NoSchedule"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, effect, _ := strings.Cut(text, ":")
		wellFormed := key != "" && !strings.ContainsAny(text, ",\r\n") && slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect)
		if rancher.CheckTaint(text) == nil && !wellFormed {
			t.Errorf("%q was accepted", text)
		}
	})
}
