package harvester

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"terraform-provider-farrier/internal/base/failure"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var example = Credential{Server: "https://192.0.2.10:6443", CA: "authority", Token: "s3cr3t-token", Namespace: "vms"}

const exampleText = `apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: YXV0aG9yaXR5
    server: https://192.0.2.10:6443
  name: default
contexts:
- context:
    cluster: default
    namespace: vms
    user: default
  name: default
current-context: default
kind: Config
users:
- name: default
  user:
    token: s3cr3t-token
`

// A library upgrade that changed these bytes would restart RKE2 on every node of every user.
func TestTheKubeconfigHasExactlyTheseBytes(t *testing.T) {
	if text, err := example.Kubeconfig(); err != nil || text != exampleText {
		t.Fatalf("got %v:\n%s", err, text)
	}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

var replies = map[string]string{
	"a JSON string":         quoted(exampleText) + "\n",
	"an older client-go's":  quoted(strings.Replace(exampleText, "users:", "preferences: {}\nusers:", 1)),
	"bare YAML":             exampleText,
	"cloud-init":            "write_files:\n- path: /etc/kubernetes/cloud-config\n  content: " + quoted(exampleText),
	"cloud-init in base 64": "write_files:\n- encoding: b64\n  content: " + base64.StdEncoding.EncodeToString([]byte(exampleText)),
}

func TestEveryShapeOfReplyGivesTheSameCredential(t *testing.T) {
	for shape, reply := range replies {
		if got, err := decodeReply([]byte(reply)); err != nil || got != example {
			t.Errorf("%s: got %+v, %v", shape, got, err)
		}
	}
}

func FuzzAReplyGivesAWholeCredentialOrAnErrorWithoutTheToken(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply)
	}
	for _, broken := range []string{"", "null", `""`, "{}", "write_files: [{encoding: b64, content: s3cr3t-token}]", exampleText + "\t: [", strings.Replace(exampleText, "current-context: default", "", 1)} {
		f.Add(broken)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		credential, err := decodeReply([]byte(reply))
		if err == nil && (credential.Server == "" || credential.Token == "") || err != nil && strings.Contains(err.Error(), "token: s3cr3t") {
			t.Fatalf("got %+v, %v", credential, err)
		}
	})
}

func TestHarvestersErrorsAreToldFromTheProxys(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		kind       failure.Kind
		transient  bool
	}{
		{400, `{"errors":["fail to create serviceAccount: namespaces \"vms\" not found"]}`, `namespaces "vms" not found`, failure.Refused, false},
		{500, `{"errors":["failed to get server url: invalid vip"]}`, "invalid vip", failure.Refused, false},
		{422, "InvalidBodyContent 422: fail to create serviceAccount: timeout while waiting for secret\n", "timeout while", failure.Refused, true},
		{422, `InvalidBodyContent 422: fail to create serviceAccount: secrets "a-token" not found`, "a-token", failure.Refused, true},
		{500, `ServerError 500: fail to create roleBinding: rolebindings "vms-a" already exists`, "vms-a", failure.Refused, true},
		{500, `{"errors":["fail to create roleBinding: etcdserver: leader changed"]}`, "leader changed", failure.Refused, true},
		{401, "", "must be a member", failure.Forbidden, false},
		{401, "Unauthorized", "must be a member", failure.Forbidden, false},
		{404, `{"type":"error","code":"NotFound"}`, "check that this is a Harvester cluster", failure.Refused, false},
	} {
		err := classifyError(&http.Response{StatusCode: c.status}, []byte(c.body))
		if !failure.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) || failure.Of(err).Transient != c.transient {
			t.Errorf("%d %s: got %v", c.status, c.body, err)
		}
	}
	for status, body := range map[int]string{500: "lost connection to cluster: failed to find Session", 404: "404 page not found"} {
		if err := classifyError(&http.Response{StatusCode: status}, []byte(body)); err != nil {
			t.Errorf("%q is the proxy's, but was judged: %v", body, err)
		}
	}
}

func FuzzNoErrorOfTheEndpointDropsAResource(f *testing.F) {
	for _, seed := range []string{`{"errors": ["secrets \"a\" not found"]}`, "ServerError 500: no server url", "InvalidBodyContent 422: ", `{"type": "error"}`, ""} {
		f.Add(uint8(http.StatusNotFound-http.StatusBadRequest), seed)
	}
	f.Fuzz(func(t *testing.T, offset uint8, body string) {
		if err := classifyError(&http.Response{StatusCode: http.StatusBadRequest + int(offset)}, []byte(body)); failure.Is(err, failure.Gone) || failure.Dead(err) {
			t.Errorf("%q gave %v, which is %s", body, err, failure.Of(err).Kind)
		}
	})
}

func TestShortenedNamesAreValidAndShortOnesStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z]{40,60}([-.][a-z0-9]{1,3}){0,12}`).Draw(t, "name")
		got := shortened(name)
		if len(name) < 64 && got != name || len(got) > 63 || validation.IsDNS1123Subdomain(got) != nil {
			t.Fatalf("%q became %q", name, got)
		}
	})
}

func TestRotationsNeverReuseANameOrLoseTrackOfOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		account := Account{Name: rapid.StringMatching(`[a-z]{1,199}[-.][a-z]{1,53}`).Draw(t, "account")}
		e := entry{Token: account.standardToken()}
		issued := []string{e.Token}
		for range rapid.IntRange(1, 6).Draw(t, "rotations") {
			e = e.rotate(account, rapid.SampledFrom([]string{e.Token, e.Previous}).Draw(t, "kept"))
			if slices.Contains(issued, e.Token) || validation.IsDNS1123Subdomain(e.Token) != nil {
				t.Fatalf("%q is used or invalid", e.Token)
			}
			issued = append(issued, e.Token)
		}
		known := slices.DeleteFunc(append(e.Retiring, e.Token, e.Previous), func(name string) bool { return name == "" })
		if !slices.Equal(slices.Sorted(slices.Values(known)), slices.Sorted(slices.Values(issued))) {
			t.Fatalf("the record has %v of %v", known, issued)
		}
	})
}

func signed(secret, signature string) string {
	claims, _ := json.Marshal(tokenClaims{Namespace: "vms", Account: "prod", UID: "1", Secret: secret})
	return "e30." + base64.RawURLEncoding.EncodeToString(claims) + "." + signature
}

func TestTheRevisionFollowsTheBytesAndSaysNothingOfTheSignature(t *testing.T) {
	deliver := func(m State, token, ca string, live DeliveredKubeconfig) (string, State) {
		text, next, err := m.Deliver(Credential{Server: example.Server, CA: ca, Token: token, Namespace: "vms"}, live)
		if err != nil {
			t.Fatal(err)
		}
		return text, next
	}
	token := signed("prod-token", "one")
	text, first := deliver(State{}, token, "ca", DeliveredKubeconfig{})
	if _, other := deliver(State{}, signed("prod-token", "two"), "ca", DeliveredKubeconfig{}); other.Origin != first.Origin || other.Revision != first.Revision {
		t.Error("the state depends on the token's signature")
	}
	for name, c := range map[string]struct {
		token, ca string
		live      DeliveredKubeconfig
		changes   bool
	}{
		"nothing new":      {token, "ca", DeliveredKubeconfig{Text: text}, false},
		"a deleted Secret": {token, "ca", DeliveredKubeconfig{}, false},
		"a lost record":    {token, "ca", DeliveredKubeconfig{Text: text, Edited: true}, false},
		"an edited Secret": {token, "ca", DeliveredKubeconfig{Text: text + "# edited", Edited: true}, true},
		"another CA":       {token, "new ca", DeliveredKubeconfig{Text: text}, true},
		"another token":    {signed("prod-token-2", "one"), "ca", DeliveredKubeconfig{}, true},
		"another key":      {signed("prod-token", "two"), "ca", DeliveredKubeconfig{Text: text}, true},
	} {
		if _, next := deliver(first, c.token, c.ca, c.live); (next.Revision != first.Revision) != c.changes {
			t.Errorf("%s: the revision went from %s to %s", name, first.Revision, next.Revision)
		}
	}
	imported := text + "preferences: {}\n"
	if kept, _ := deliver(State{}, token, "ca", DeliveredKubeconfig{Text: imported}); kept != imported {
		t.Error("an imported kubeconfig that says the same was reworded")
	}
}

func FuzzARecordIsOfThisFormatOrRefused(f *testing.F) {
	for _, seed := range []string{`{"version":1,"holders":{"prod":{"token":"prod-token"}}}`, `{"version":2}`, `{"version":2,"holders":7}`, "{", "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		r, err := decodeRecord(stored)
		if err == nil && r.Version != recordVersion || strings.HasPrefix(stored, `{"version":2}`) && err == nil {
			t.Fatalf("%q gave %+v", stored, r)
		}
	})
}

func FuzzAnyTokenHasASubjectOrNone(f *testing.F) {
	for _, seed := range []string{signed("prod-token", "x"), "", "..", "a.e30.b", "a.!.b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if claims := claimsOf(token); claims != (tokenClaims{}) && !strings.Contains(token, ".") {
			t.Fatalf("%q gave %+v", token, claims)
		}
	})
}
