package rancher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/lease"
	"terraform-provider-farrier/internal/client/transport"
)

const kubeconfigTokenPrefix = "kubeconfig-"

// Kubeconfig is one that may reach a cluster through Rancher's proxy.
type Kubeconfig struct {
	Content string
	// ClusterID and TokenName are empty unless it does, with a token. The token's name is no secret.
	ClusterID, TokenName string

	bearer string
}

// ParseKubeconfig finds the context that goes through the proxy. Text that has none is still a Kubeconfig.
func ParseKubeconfig(content string) Kubeconfig {
	parsed := Kubeconfig{Content: content}
	if document.CheckLimits(content) != nil {
		return parsed
	}
	config, err := clientcmd.Load([]byte(content))
	if err != nil {
		return parsed
	}
	for _, entry := range config.Contexts {
		cluster, user := config.Clusters[entry.Cluster], config.AuthInfos[entry.AuthInfo]
		if cluster == nil || user == nil {
			continue
		}
		_, id, isProxied := strings.Cut(cluster.Server, proxyPath(""))
		name, _, isRanchers := strings.Cut(user.Token, ":")
		if isProxied && isRanchers {
			parsed.ClusterID, parsed.TokenName, parsed.bearer = strings.TrimSuffix(id, "/"), name, user.Token
		}
	}
	return parsed
}

// IsStored reports whether a new kubeconfig has been put where it outlives the run.
type IsStored func(context.Context, Kubeconfig) (bool, error)

// NewKubeconfig generates a kubeconfig as the dashboard does. Only that kind of token lasts as long as the cloud credential
// that holds it. The lease, whose id comes beside an error too, revokes the token unless it is stored.
func (c *Client) NewKubeconfig(ctx context.Context, clusterID string, isStored IsStored, leases *lease.Tracker) (made Kubeconfig, leaseID string, err error) {
	g := &generation{client: c, isStored: isStored}
	generating.Lock()
	defer generating.Unlock()
	leaseID = leases.Add(g.revoke)
	if err := g.generate(ctx, clusterID); err != nil {
		return Kubeconfig{}, leaseID, fmt.Errorf("generating a kubeconfig for cluster %s: %w", clusterID, err)
	}
	return g.made, leaseID, nil
}

// generating is held while Rancher is asked for a kubeconfig, and has the names of the tokens that have arrived.
var generating struct {
	sync.Mutex
	arrived []string
}

// generation is the request for one kubeconfig. All such tokens have the same description, so one whose reply was lost
// can be told only by being new.
type generation struct {
	client   *Client
	isStored IsStored

	// earlier are the user's tokens from before the request, or nil if they cannot be listed.
	earlier     map[string]kubeconfigToken
	lostReplies int
	made        Kubeconfig
}

type kubeconfigToken struct {
	ID, Created, LastUsedAt string
	TTL                     int64
}

func (t kubeconfigToken) id() string { return t.ID }

func (g *generation) generate(ctx context.Context, clusterID string) (err error) {
	g.earlier, err = list[kubeconfigToken](ctx, g.client, v3TokensPath, nil)
	if err != nil && !g.client.refusesExtKey(ctx, err) {
		return err
	}
	ctx, cancel := transport.WithGracePeriod(ctx)
	defer cancel()
	var reply struct{ Config string }
	path := "/v3/clusters/" + url.PathEscape(clusterID) + "?action=generateKubeconfig"
	if err := g.client.Do(ctx, Request{Method: http.MethodPost, Path: path, onLostReply: func() { g.lostReplies++ }}, &reply); err != nil {
		return err
	}
	g.made = ParseKubeconfig(reply.Config)
	if g.made.TokenName == "" {
		return errors.New("it has no token; have an administrator turn Rancher's setting kubeconfig-generate-token on")
	}
	generating.arrived = append(generating.arrived, g.made.TokenName)
	return nil
}

func (g *generation) revoke(ctx context.Context) error {
	made, orphansErr := g.deleteOrphans(ctx)
	if made.TokenName == "" {
		return orphansErr
	}
	stored, err := g.isStored(ctx, made)
	if err == nil && !stored {
		err = g.client.RevokeKubeconfig(ctx, made)
	}
	if err != nil {
		err = fmt.Errorf("the token %s may be unused: %w", made.TokenName, err)
	}
	return errors.Join(orphansErr, err)
}

// deleteOrphans waits for the request to end, and deletes the tokens whose replies were lost. It leaves them if there are
// more new and unused ones than that, since one is then someone else's.
func (g *generation) deleteOrphans(ctx context.Context) (Kubeconfig, error) {
	const lost = "a reply of Rancher's was lost, so an unused kubeconfig token may be left"
	generating.Lock()
	defer generating.Unlock()
	if g.lostReplies == 0 {
		return g.made, nil
	}
	tokens, err := list[kubeconfigToken](ctx, g.client, v3TokensPath, nil)
	if err != nil || g.earlier == nil {
		return g.made, errors.Join(errors.New(lost), err)
	}
	var orphans []string
	for name, token := range tokens {
		_, isOld := g.earlier[name]
		isKnown := isOld || token.LastUsedAt != "" || slices.Contains(generating.arrived, name)
		if strings.HasPrefix(name, kubeconfigTokenPrefix) && !isKnown {
			orphans = append(orphans, name)
		}
	}
	if len(orphans) > g.lostReplies {
		g.lostReplies = 0
		return g.made, fmt.Errorf("%s among %s", lost, strings.Join(slices.Sorted(slices.Values(orphans)), ", "))
	}
	for _, name := range orphans {
		if err := g.client.deleteToken(ctx, v3TokensPath, name); err != nil {
			return g.made, fmt.Errorf("%s: %w", lost, err)
		}
		g.lostReplies--
	}
	g.lostReplies = 0
	return g.made, nil
}

// RevokeKubeconfig deletes a kubeconfig's token, of which the name is enough if it is the provider's user's. A token that
// is at hand deletes itself, whoever its user is.
func (c *Client) RevokeKubeconfig(ctx context.Context, kubeconfig Kubeconfig) error {
	if kubeconfig.bearer == "" {
		return c.deleteToken(ctx, v3TokensPath, kubeconfig.TokenName)
	}
	err := c.doAs(ctx, kubeconfig.bearer, Request{Method: http.MethodDelete, Path: v3TokensPath + "/" + url.PathEscape(kubeconfig.TokenName)}, nil)
	if StatusCode(err) != http.StatusUnauthorized {
		return failure.Unless(err, failure.Gone)
	}
	// The token is gone, has expired, or is good only for its cluster.
	err = c.deleteToken(ctx, v3TokensPath, kubeconfig.TokenName)
	if c.refusesExtKey(ctx, err) {
		return nil
	}
	return err
}

// refusesExtKey recognises how /v3/tokens answers an ext/ API key before 2.15.
func (c *Client) refusesExtKey(ctx context.Context, err error) bool {
	own, _ := c.token(ctx) // The request has just been made with it.
	return StatusCode(err) == http.StatusUnauthorized && strings.HasPrefix(own, extPrefix)
}

// Validity is what Rancher says of a kubeconfig's token.
type Validity struct {
	// Works says that Rancher takes the token, and lets its user see the cluster.
	Works bool
	// ExpiresAt and TTL are zero for a token that does not expire, or does not say.
	ExpiresAt time.Time
	TTL       time.Duration
}

// CheckKubeconfig asks with the kubeconfig's own token, so that the answer is the one which the node driver would get.
// It does not depend on the cluster being up.
func (c *Client) CheckKubeconfig(ctx context.Context, kubeconfig Kubeconfig) (Validity, error) {
	get := func(path string, result any) error {
		return c.doAs(ctx, kubeconfig.bearer, Request{Method: http.MethodGet, Path: path}, result)
	}
	isRefused := func(err error) bool {
		return failure.Is(err, failure.Gone) || slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden}, StatusCode(err))
	}
	err := get("/v3/clusters/"+url.PathEscape(kubeconfig.ClusterID), nil)
	if isRefused(err) {
		return Validity{}, nil
	} else if err != nil {
		return Validity{}, err
	}

	var token kubeconfigToken
	path := v3TokensPath + "/" + url.PathEscape(kubeconfig.TokenName)
	err = get(path, &token)
	if isRefused(err) {
		err = c.Get(ctx, path, &token) // A token that is good only for its cluster cannot read itself.
	}
	if err != nil && !isRefused(err) {
		return Validity{}, err
	}
	validity := Validity{Works: true, TTL: time.Duration(token.TTL) * time.Millisecond}
	if validity.TTL > 0 {
		created, _ := time.Parse(time.RFC3339, token.Created)
		validity.ExpiresAt = cmp.Or(created, time.Now()).Add(validity.TTL)
	}
	return validity, nil
}

// HasToken reports whether the provider's user has a token of this name, as far as Rancher tells.
func (c *Client) HasToken(ctx context.Context, name string) (bool, error) {
	err := c.Get(ctx, v3TokensPath+"/"+url.PathEscape(name), nil)
	if c.refusesExtKey(ctx, err) {
		return false, nil
	}
	return err == nil, failure.Unless(err, failure.Gone)
}
