package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// While a cluster's agent is away, Rancher's proxy holds each request for about 30 seconds, which looks as if Rancher
// itself did not answer.

// agentProbeTimeout is all the time that a cluster gets to answer once Rancher counts it as disconnected. It gets any
// because Rancher notices an agent's return only after some seconds.
const agentProbeTimeout = time.Second

const agentAdvice = "check that the cluster is up, and that its cattle-cluster-agent runs and can reach Rancher"

var errAgentDisconnected = errors.New("cluster agent disconnected: Rancher answers, and says that it has lost touch with the cluster; " + agentAdvice)

// noteAgent remembers what Rancher has just said of a cluster's agent.
func (c *Client) noteAgent(cluster Cluster) {
	hasBeenUp := cluster.condition("Provisioned").Status == "True"
	if hasBeenUp && cluster.condition("Connected").Status == "False" {
		c.disconnected.Store(cluster.ID, true)
	} else {
		c.disconnected.Delete(cluster.ID)
	}
}

// checkAgent fails in place of an authorized request that the proxy would only hold.
func (c *Client) checkAgent(request *http.Request, id string) error {
	if _, disconnected := c.disconnected.Load(id); !disconnected {
		return nil
	}
	// The request's own context would count the probe's connection as one to the cluster.
	ctx, cancel := context.WithTimeout(context.Background(), agentProbeTimeout)
	defer cancel()
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, c.ProxyURL(id)+"/version", nil)
	if err != nil {
		return err
	}
	probe.Header = request.Header.Clone()
	if reply, err := c.transport.RoundTrip(probe); err == nil {
		reply.Body.Close()
		if reply.StatusCode != http.StatusInternalServerError {
			c.disconnected.Delete(id)
			return nil
		}
	}
	outage := failure.Outage(errAgentDisconnected)
	// A write waits for the agent. A plan's few seconds are too short for one to come back.
	outage.Unsent, outage.Transient = true, retry.Budget(request.Context()) > retry.DefaultBudget
	return outage
}

// blameAgent rewords the outage of a cluster behind the proxy, if Rancher itself answers.
func (c *Client) blameAgent(ctx context.Context, id string, outage error) error {
	if id == "local" || errors.Is(outage, errAgentDisconnected) {
		return outage
	}
	if _, err := c.ClusterByID(retry.WithBudget(ctx, 0), id); err != nil {
		return outage
	}
	return fmt.Errorf("the cluster's agent does not answer, although Rancher itself does; %s. The request through Rancher's proxy gave: %w", agentAdvice, outage)
}
