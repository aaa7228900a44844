package nodes

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	kubetypes "k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

type tokenModel struct {
	lifecycle.Place
	Token      types.String   `tfsdk:"token_wo"`
	Version    types.String   `tfsdk:"token_wo_version"`
	TTL        types.String   `tfsdk:"ttl"`
	Triggers   types.Map      `tfsdk:"triggers"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
	CACertHash types.String   `tfsdk:"ca_cert_hash"`
	Endpoint   types.String   `tfsdk:"endpoint"`
	ExpiresAt  types.String   `tfsdk:"expires_at"`
	TokenID    types.String   `tfsdk:"token_id"`
	UID        types.String   `tfsdk:"uid"`
	OwnerID    types.String   `tfsdk:"owner_id"`
	HolderID   types.String   `tfsdk:"holder_id"`
	Revision   types.String   `tfsdk:"revision"`
	Drift      types.List     `tfsdk:"drift"`
}

// tokenIn reads token_wo, which only the configuration has.
func tokenIn(ctx context.Context, config tfsdk.Config, diagnostics *diag.Diagnostics) (token types.String) {
	diagnostics.Append(config.GetAttribute(ctx, path.Root("token_wo"), &token)...)
	return token
}

func (m *tokenModel) place() *lifecycle.Place {
	if m == nil {
		return nil
	}
	return &m.Place
}

func (m *tokenModel) grant() kubeadm.IssuedToken {
	expires, _ := time.Parse(time.RFC3339, m.ExpiresAt.ValueString()) // setGrant wrote it
	// The state of 0.2.0 has the owner id only as holder_id.
	return kubeadm.IssuedToken{ID: m.TokenID.ValueString(), UID: kubetypes.UID(m.UID.ValueString()), Expires: expires, OwnerID: m.HolderID.ValueString()}
}

func (m *tokenModel) setGrant(grant kubeadm.IssuedToken, revision string) {
	m.TokenID, m.UID = types.StringValue(grant.ID), types.StringValue(string(grant.UID))
	m.OwnerID, m.HolderID = types.StringValue(grant.OwnerID), types.StringValue(grant.OwnerID)
	m.ExpiresAt, m.Revision = types.StringValue(grant.Expires.Format(time.RFC3339)), types.StringValue(revision)
}

func (m *tokenModel) setDiscovery(discovery kubeadm.Discovery) {
	m.Endpoint, m.CACertHash = types.StringValue(discovery.Endpoint), types.StringValue(discovery.CACertHashes[0])
}

// describes reports whether the state's hash and endpoint are this cluster's.
func (m *tokenModel) describes(discovery kubeadm.Discovery) bool {
	return m.Endpoint.ValueString() == discovery.Endpoint && m.CACertHash.ValueString() == discovery.CACertHashes[0]
}

// stale reports whether the token has to be written although the other arguments are as before.
func (m *tokenModel) stale(ctx context.Context, on *cluster.Cluster, token types.String) (bool, error) {
	drift, err := m.grant().Drift(ctx, on.Client)
	if err != nil || len(drift) > 0 || len(m.Drift.Elements()) > 0 {
		return true, err
	}
	// The token is required, so only ignore_changes makes it null.
	if !m.Version.IsNull() || token.IsNull() {
		return false, nil
	}
	parsed, err := kubeadm.ParseToken(token.ValueString())
	if err != nil {
		return true, nil //nolint:nilerr // It is unknown, since validation refuses a malformed one.
	}
	same, err := m.grant().Matches(ctx, on.Client, parsed)
	return !same, err
}

// renews reports whether next has other arguments that make the token valid again.
func (m *tokenModel) renews(next *tokenModel) bool {
	return !next.Version.Equal(m.Version) || !next.TTL.Equal(m.TTL) || !next.Triggers.Equal(m.Triggers)
}

// find fails with Gone if a destroy would find no token to revoke.
func (m *tokenModel) find(ctx context.Context, on *cluster.Cluster) error {
	revocable, err := m.grant().Revocable(ctx, on.Client)
	if err == nil && !revocable {
		return failure.New(failure.Gone, "cluster %q does not have the token %s", on.Name(), m.TokenID.ValueString())
	}
	return err
}

// replacedBy gives the replacement that it takes to have token on the cluster on, or nil if that revokes nothing.
func (m *tokenModel) replacedBy(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, next *tokenModel, token types.String) (*replacement, error) {
	id := m.TokenID.ValueString()
	err := m.find(ctx, on)
	if failure.Is(err, failure.Gone) {
		strands, err := site.Strands(ctx, on, m.find)
		if !strands {
			return nil, err
		}
		return move(site, "the token "+id), nil
	}
	if err != nil {
		return nil, err
	}

	// A token that is unknown or ignored does not parse, and has no id.
	parsed, _ := kubeadm.ParseToken(token.ValueString())
	if parsed.ID == "" || parsed.ID == id {
		return nil, nil
	}
	stale, err := m.stale(ctx, on, token)
	if err != nil || !stale && !m.renews(next) {
		return nil, err
	}
	return &replacement{attribute: "token_id", reason: fmt.Sprintf("cluster %q still has the token %s, and token_wo has another id", on.Name(), id)}, nil
}

// write makes the token valid. After an error, the model has a token_id only if the token may be valid.
func (m *tokenModel) write(ctx context.Context, on *cluster.Cluster, token types.String, previous kubeadm.IssuedToken) error {
	parsed, err := kubeadm.ParseToken(token.ValueString())
	if err != nil {
		return fmt.Errorf("token_wo is malformed: %w", err)
	}
	ttl, _ := duration(m.TTL)
	grant, err := kubeadm.Issue(ctx, on.Client, parsed, ttl, previous)
	m.setGrant(grant, rand.Text())
	return err
}

func (m *tokenModel) revoke(ctx context.Context, on *cluster.Cluster) error {
	return m.grant().Revoke(ctx, on.Client)
}
