package rancher_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/client/rancher"
)

func TestAShellPassesEveryValueOnUnchanged(t *testing.T) {
	for _, value := range []string{"plain", "two words", "it's", `"quoted"`, "$(echo no)", "`echo no`", "a;b|c&d", "*", `back\slash`, "#", "~", "é"} {
		node := rancher.Node{
			Roles: []string{"worker", "etcd"}, Labels: map[string]string{"b": value, "a": ""}, Taints: []string{"k=" + value + ":NoSchedule"},
			Name: value, Address: value, InternalAddress: value,
		}
		want := []string{
			"--etcd", "--worker", "--label", "a=", "--label", "b=" + value, "--taints", "k=" + value + ":NoSchedule",
			"--node-name", value, "--address", value, "--internal-address", value,
		}
		if got := arguments(t, node); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAWindowsCommandNamesEachParameterOnce(t *testing.T) {
	registration := rancher.Registration{
		WindowsNodeCommand:         "./install.ps1 -Label 'cattle.io/os=windows' -Token t -Worker",
		InsecureWindowsNodeCommand: `PowerShell -Command "& {docker run rancher/rancher-agent bootstrap | iex}"`,
	}.ForNode(rancher.Node{
		Roles: []string{"etcd"}, Labels: map[string]string{"b": "$env:x", "a": "1"}, Taints: []string{"k:NoSchedule", "l=v:NoExecute"},
		Name: "it's ‘one’", Address: "192.0.2.1", InternalAddress: "Ethernet 2",
	})
	want := "./install.ps1 -Label 'cattle.io/os=windows,a=1,b=$env:x' -Token t -Worker -Taint 'k=:NoSchedule,l=v:NoExecute' " +
		"-NodeName 'it''s ‘‘one’’' -Address '192.0.2.1' -InternalAddress 'Ethernet 2'"
	if registration.WindowsNodeCommand != want {
		t.Errorf("got  %s\nwant %s", registration.WindowsNodeCommand, want)
	}
	if registration.InsecureWindowsNodeCommand != "" || registration.NodeCommand != "" {
		t.Errorf("a command that Rancher did not give, or that takes no parameters, was made up: %+v", registration)
	}
}

func TestWhatKubernetesWillRefuseIsWarnedOf(t *testing.T) {
	good := rancher.Node{Labels: map[string]string{"example.com/pool": "gpu", "empty": ""}, Taints: []string{"k:NoExecute"}, Name: "Node-1"}
	if doubts := good.Warnings(); doubts != nil {
		t.Errorf("got %q", doubts)
	}
	bad := rancher.Node{Labels: map[string]string{"zone": "eu west"}, Taints: []string{"a b:NoSchedule"}, Name: "node_1"}
	if doubts := bad.Warnings(); len(doubts) != 3 {
		t.Errorf("got %q, want one for the label, the taint and the name", doubts)
	}
}

// arguments gives the words that a real shell makes of what is added to a node command.
func arguments(t *testing.T, node rancher.Node) []string {
	t.Helper()
	command := rancher.Registration{NodeCommand: `printf '%s\n'`}.ForNode(node).NodeCommand
	output, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

// Rancher drops a taint unless it has one "=" and, after that, one ":".
func FuzzAnAcceptedTaintIsOneThatRancherKeeps(f *testing.F) {
	for _, seed := range []string{"k=v:NoSchedule", "k:NoExecute", "k=:PreferNoSchedule", "k=v", "a,b:NoSchedule", "k:NoSchedule\n", "k\n:NoSchedule", ":NoSchedule"} {
		f.Add(seed)
	}
	kept := regexp.MustCompile(`^([^=:,]+)=([^=:,]*):(NoSchedule|PreferNoSchedule|NoExecute)$`)
	f.Fuzz(func(t *testing.T, text string) {
		if rancher.CheckTaint(text) != nil {
			return
		}
		got := arguments(t, rancher.Node{Taints: []string{text}})
		if len(got) != 2 || !kept.MatchString(got[1]) || got[1] != text && strings.Replace(got[1], "=:", ":", 1) != text {
			t.Errorf("%q was sent as %q", text, got)
		}
	})
}

func FuzzAnAcceptedValueStaysOneWordInBothShells(f *testing.F) {
	for _, seed := range []string{"plain", "two words", "it's ‘one’", `"$(x)"`, "' -Label 'x", "a,b", "$0"} {
		f.Add(seed)
	}
	const quote = `['\x{2018}-\x{201B}]`
	literal := `'(?:[^'\x{2018}-\x{201B}]|` + quote + quote + `)*'`
	windows := regexp.MustCompile(`^install -Label ` + literal + ` -Worker -NodeName ` + literal + `$`)
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || rancher.CheckValue(text) != nil {
			return
		}
		node := rancher.Node{Labels: map[string]string{"k": text}, Name: text}
		if got := arguments(t, node); !slices.Equal(got, []string{"--label", "k=" + text, "--node-name", text}) {
			t.Errorf("%q was sent as %q", text, got)
		}
		if got := (rancher.Registration{WindowsNodeCommand: "install -Label 'os=windows' -Worker"}).ForNode(node).WindowsNodeCommand; !windows.MatchString(got) {
			t.Errorf("%q gave %s", text, got)
		}
	})
}
