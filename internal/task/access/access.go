// Package access makes short-lived credentials for other programs: Rancher's tokens, and service accounts'.
// It never hands out the provider's own credential.
package access

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/kubeconfig"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
)

type Request struct {
	Cluster string
	TTL     time.Duration
	// Purpose goes into the description of a Rancher token.
	Purpose string
	// Wait says to wait until the cluster answers, for as long as the context lasts.
	Wait bool
	// Account, if set, is whose token it will be.
	Account *Account
}

// Credentials are a token with the address and TLS settings of its server.
type Credentials struct {
	kubeconfig.Access
	ExpiresAt time.Time
	// Lease is the id in the run's lease tracker, if the token can be revoked.
	Lease string
	// Warnings are problems that did not keep the credentials from being made.
	Warnings []run.Warning
}

// ToCluster makes credentials for one cluster. It fails with Unknown while the connection has unknown values.
func ToCluster(ctx context.Context, current *run.Run, request Request) (Credentials, error) {
	if current.Clusters.Declares(request.Cluster) {
		return toDeclared(ctx, current, request)
	}
	client, managed, err := current.Clusters.InRancher(ctx, request.Cluster)
	if err != nil {
		return Credentials{}, err
	}
	notConnected := managed.CheckConnected()
	if request.Wait {
		// The wait comes first, so that it uses up none of the ttl.
		if err := client.AwaitReady(ctx, managed); err != nil {
			return Credentials{}, err
		}
		notConnected = nil
	}
	if request.Account != nil {
		return throughRancher(ctx, client, managed, request)
	}

	credentials, err := rancherToken(ctx, current, client, rancher.TokenRequest{Purpose: request.Purpose, TTL: request.TTL, ClusterID: managed.ID})
	if err != nil {
		return Credentials{}, fmt.Errorf("cluster %q: %w", request.Cluster, err)
	}
	credentials.Name, credentials.Server = managed.Name, client.ProxyURL(managed.ID)
	if notConnected != nil {
		summary := "Cluster not yet provisioned"
		if managed.Provisioned() {
			summary = "Cluster disconnected"
		}
		credentials.warn(summary, "The credentials were made, but %v. They work once it answers; wait_for_ready waits for that.", notConnected)
	}
	return credentials, nil
}

// ToRancher makes a token for Rancher's own API, limited to a cluster if the request names one.
func ToRancher(ctx context.Context, current *run.Run, request Request) (Credentials, error) {
	wanted := rancher.TokenRequest{Purpose: request.Purpose, TTL: request.TTL, ForV3: true}
	client, err := current.Clusters.Rancher(ctx)
	if err != nil {
		return Credentials{}, err
	}
	if request.Cluster != "" {
		_, managed, err := current.Clusters.InRancher(ctx, request.Cluster)
		if err != nil {
			return Credentials{}, err
		}
		wanted.ClusterID = managed.ID
	}
	return rancherToken(ctx, current, client, wanted)
}

func rancherToken(ctx context.Context, current *run.Run, client *rancher.Client, wanted rancher.TokenRequest) (Credentials, error) {
	trust, err := client.Trust(ctx)
	if err != nil {
		return Credentials{}, err
	}
	token, err := client.NewToken(ctx, wanted, &current.Leases)
	if err != nil {
		return Credentials{}, err
	}
	current.Count(leasedToken(token.Bearer))
	credentials := Credentials{Access: kubeconfig.Access{Token: token.Bearer}, ExpiresAt: token.ExpiresAt, Lease: token.Lease}
	credentials.setServer(client.URL(), trust)
	credentials.warnIfTTLCut(wanted.TTL, token.TTL, "Rancher's setting auth-token-max-ttl-minutes")
	return credentials, nil
}

func (c *Credentials) setServer(server string, trust kube.Trust) {
	c.Server, c.CA, c.ServerName, c.Insecure = server, trust.CA, trust.ServerName, trust.Insecure
}

func (c *Credentials) warnIfTTLCut(asked, granted time.Duration, limit string) {
	if granted < asked.Truncate(time.Second) {
		c.warn("The ttl was cut", "The token lasts %s and not %s, because of %s. It cannot be renewed, so a longer run will fail.", granted, asked, limit)
	}
}

func (c *Credentials) warn(summary, format string, args ...any) {
	c.Warnings = append(c.Warnings, run.Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)})
}
