package kube

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/pkg/apis/clientauthentication"
	"k8s.io/client-go/pkg/apis/clientauthentication/install"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
	clienttransport "k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/utils/dump"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/transport"
)

// loginTimeout leaves time for somebody to log in through a browser.
const loginTimeout = 3 * time.Minute

// execPlugin runs a credential plugin. client-go's own runner sends the plugin's messages to this process's stderr, which
// nobody reads, quotes its output in errors, and cannot be interrupted.
type execPlugin struct {
	config  *api.ExecConfig
	version schema.GroupVersion
	// info is the value of KUBERNETES_EXEC_INFO.
	info string

	current  memo.Map[struct{}, *execCredential]
	dropping sync.Mutex
	last     atomic.Pointer[execCredential]
	dialer   *connrotation.Dialer
}

type execCredential struct {
	token       string
	certificate *tls.Certificate
	expiry      time.Time
}

// execPlugins has one plugin for each command with its input, so that clusters with one login ask for it once.
var execPlugins sync.Map

var execCodecs = sync.OnceValue(func() serializer.CodecFactory {
	scheme := runtime.NewScheme()
	install.Install(scheme)
	return serializer.NewCodecFactory(scheme)
})

func execPluginFor(config *rest.Config) (*execPlugin, error) {
	given := config.ExecProvider
	if given.InteractiveMode == api.AlwaysExecInteractiveMode {
		return nil, fmt.Errorf("the exec plugin %s has interactiveMode: Always, and a provider has no terminal; log in first, and use IfAvailable", given.Command)
	}
	var input clientauthentication.ExecCredential
	if given.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		input.Spec.Cluster = cluster
	}
	version, _ := schema.ParseGroupVersion(given.APIVersion) // The encoder refuses the empty one.
	info, err := runtime.Encode(execCodecs().LegacyCodec(version), &input)
	if err != nil || version.Version == runtime.APIVersionInternal {
		return nil, fmt.Errorf("the exec plugin %s has the API version %q; use client.authentication.k8s.io/v1 or v1beta1", given.Command, given.APIVersion)
	}
	plugin := &execPlugin{config: given, version: version, info: string(info), dialer: connrotation.NewDialer(new(net.Dialer).DialContext)}
	shared, _ := execPlugins.LoadOrStore(dump.Pretty(given)+plugin.info, plugin)
	return shared.(*execPlugin), nil
}

// install makes a transport present the plugin's token or certificate. As in kubectl, any other credential wins.
func (p *execPlugin) install(config *clienttransport.Config) {
	if config.HasTokenAuth() || config.HasBasicAuth() || config.HasCertAuth() {
		return
	}
	config.DialHolder = &clienttransport.DialHolder{Dial: p.dialer.DialContext}
	config.TLS.GetCertHolder = &clienttransport.GetCertHolder{GetCert: func() (*tls.Certificate, error) { return p.last.Load().certificate, nil }}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			credential, err := p.credential(request.Context())
			if err != nil {
				return nil, err
			}
			if credential.token != "" {
				request = request.Clone(request.Context())
				request.Header.Set("Authorization", "Bearer "+credential.token)
			}
			reply, err := next.RoundTrip(request)
			if err == nil && reply.StatusCode == http.StatusUnauthorized {
				p.drop(credential)
			}
			return reply, err
		})
	})
}

func (p *execPlugin) credential(ctx context.Context) (*execCredential, error) {
	cached, found := p.current.Peek(struct{}{})
	if found && !cached.expiry.IsZero() && time.Now().After(cached.expiry) {
		p.drop(cached)
	}
	return p.current.Get(ctx, struct{}{}, func() (*execCredential, error) {
		fresh, err := p.run(ctx)
		if err != nil {
			return nil, err
		}
		// An open connection would go on presenting the old certificate.
		old := p.last.Swap(fresh)
		if old != nil && !reflect.DeepEqual(old.certificate, fresh.certificate) {
			p.dialer.CloseAll()
		}
		return fresh, nil
	})
}

// drop makes the next request run the plugin, unless another has done so since it gave this credential.
func (p *execPlugin) drop(credential *execCredential) {
	p.dropping.Lock()
	defer p.dropping.Unlock()
	if current, _ := p.current.Peek(struct{}{}); current == credential {
		p.current.Forget(struct{}{})
	}
}

func (p *execPlugin) run(ctx context.Context) (*execCredential, error) {
	limited, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(limited, p.config.Command, p.config.Args...)
	command.Env, command.Stdout, command.Stderr = os.Environ(), &stdout, &stderr
	for _, variable := range p.config.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	command.Env = append(command.Env, "KUBERNETES_EXEC_INFO="+p.info)
	// A browser that the plugin has started may keep its output open.
	command.WaitDelay = time.Second

	err := command.Run()
	name, said := p.config.Command, p.message(stderr.String(), stdout.String())
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
	case ctx.Err() != nil:
		return nil, failure.New(failure.Unreachable, "no answer from the exec plugin %s: %w%s", name, context.Cause(ctx), said)
	case limited.Err() != nil:
		return nil, failure.Outage(fmt.Errorf("no answer from the exec plugin %s within %s%s", name, loginTimeout, said))
	case command.Process == nil:
		return nil, fmt.Errorf("cannot start the exec plugin: %w; install it, or give its full path%s", err, indented(p.config.InstallHint))
	default:
		return nil, fmt.Errorf("the exec plugin %s failed with %w%s", name, err, said)
	}
	credential, err := p.decode(stdout.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the exec plugin %s %w%s", name, err, said)
	}
	return credential, nil
}

// decode passes on none of the decoders' errors, which quote their input.
func (p *execPlugin) decode(output []byte) (*execCredential, error) {
	var reply clientauthentication.ExecCredential
	_, kind, err := execCodecs().UniversalDecoder(p.version).Decode(output, nil, &reply)
	switch {
	case err != nil || reply.Status == nil:
		return nil, errors.New("printed no ExecCredential with a status")
	case kind.GroupVersion() != p.version:
		return nil, fmt.Errorf("answered in %s, and is configured for %s; change its API version", kind.GroupVersion(), p.version)
	}
	status := reply.Status
	credential := &execCredential{token: status.Token}
	if status.ExpirationTimestamp != nil {
		credential.expiry = status.ExpirationTimestamp.Time
	}
	onlyToken := status.Token != "" && status.ClientCertificateData+status.ClientKeyData == ""
	if onlyToken {
		return credential, nil
	}
	pair, err := tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	if err != nil {
		return nil, errors.New("gave no token, or a certificate without its key")
	}
	credential.certificate = &pair
	return credential, nil
}

const maxPluginMessage = 2000

var (
	// A credential in a plugin's output is one long word, or a PEM block of them.
	longWord = regexp.MustCompile(`[\w+/=.~:-]{16,}`)
	// secretFlag matches a flag such as --oidc-client-secret, with its value if that follows an equals sign.
	secretFlag = regexp.MustCompile(`(?is)^-[\w-]*(?:secret|token|password|key)(?:=(.*))?$`)
	// These are what a plugin's debug output says of a credential that it never printed as its result.
	credentialShapes = regexp.MustCompile(`\beyJ[\w-]+\.[\w.-]+|\b(?:Bearer|Basic) [\w+/=.~:-]{12,}|k8s-aws-v1\.[\w-]+|` +
		`(?i:(?:token|secret|password)"?(?:=|": ?"))[^\s"&]+|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:PRIVATE KEY-----|$))`)
	colour = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// message gives the end of what the plugin has said on stderr, without its output or the secrets that it was given.
func (p *execPlugin) message(stderr, stdout string) string {
	secrets := longWord.FindAllString(stdout, -1)
	for _, variable := range p.config.Env {
		secrets = append(secrets, variable.Value)
	}
	for i, argument := range p.config.Args {
		flag := secretFlag.FindStringSubmatch(argument)
		switch {
		case flag == nil:
		case flag[1] != "":
			secrets = append(secrets, flag[1])
		case i+1 < len(p.config.Args):
			secrets = append(secrets, p.config.Args[i+1])
		}
	}
	if last := p.last.Load(); last != nil {
		secrets = append(secrets, last.token)
	}
	text := credentialShapes.ReplaceAllString(RedactValues(colour.ReplaceAllString(stderr, ""), secrets), redacted)
	return indented(text[max(0, len(text)-maxPluginMessage):])
}

// indented sets another program's text off from an error. The CLIs rewrap lines that are not indented.
func indented(text string) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
	if text == "" {
		return ""
	}
	return ":\n\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
}
