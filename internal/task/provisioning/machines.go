package provisioning

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/typed/schema"
)

// chance says whether a plan expects something to happen.
type chance int

const (
	willNot chance = iota
	may
	will
)

func (c chance) String() string { return [...]string{"will not", "may", "will"}[c] }

// changes says whether the write changes one part of the cluster. What the live object has already is no change, and
// neither is what only others have set.
func (c Change) changes(part func(cluster map[string]any) any, equal func(a, b any) bool) chance {
	planned := part(c.Planned)
	switch {
	case !schema.Known(planned):
		return may
	case equal(part(c.Previous), planned), equal(part(c.live()), planned):
		return willNot
	}
	return will
}

// poolField gives one field of one pool, for changes.
func poolField(name string, keys ...string) func(map[string]any) any {
	return func(cluster map[string]any) any { return get(map[string]any(findPool(cluster, name)), keys...) }
}

// effects are the lines of one warning.
type effects struct {
	chance chance
	lines  []string
}

func (e *effects) add(chance chance, format string, args ...any) {
	if chance != willNot {
		e.chance, e.lines = max(e.chance, chance), append(e.lines, "- "+fmt.Sprintf(format, args...))
	}
}

func (e effects) String() string { return strings.Join(e.lines, "\n") }

// machinesSummary has the cluster's name because the CLIs print only one of the warnings that share a summary.
func machinesSummary(chance chance, fate, cluster string) string {
	return fmt.Sprintf("Machines %s be %s: %s", chance, fate, cluster)
}

func (e effects) warnOfMachines(fate, cluster string, warn Warn) {
	if e.chance != willNot {
		warn(machinesSummary(e.chance, fate, cluster), fmt.Sprintf("In cluster %q, these machines %s be %s:\n%s", cluster, e.chance, fate, e))
	}
}

func (p pool) describe() string {
	if quantity, isSet := p.quantity(); isSet {
		return fmt.Sprintf("all %d of pool %q", quantity, p.name())
	}
	return fmt.Sprintf("all of pool %q", p.name())
}

func (p pool) drainNote() string {
	if p["drainBeforeDelete"] == true {
		return ""
	}
	return "; they are not drained first, as drain_before_delete is not set"
}

// warnOfMachines names the pools that lose machines. A pool is known by its name, so a new name is a new pool.
func (c Change) warnOfMachines(ctx context.Context, client *kube.Client, warn Warn) {
	var removed, replaced effects
	hasEtcd, keepsEtcd := false, false
	for _, live := range poolsOf(c.live()) {
		if !live.mayHaveMachines() {
			continue
		}
		planned := findPool(c.Planned, live.name())
		isOurs := findPool(c.Previous, live.name()) != nil
		loses := willNot
		switch {
		case planned != nil:
			c.addScaleDown(&removed, live, planned)
			c.addOtherConfig(ctx, client, &replaced, live, planned)
		case isOurs && hasUnknownPools(c.Planned):
			removed.add(may, "%s, if it is not among the pools that are not known yet", live.describe())
		case isOurs:
			loses = will
			removed.add(will, "%s, because no pool has that name any more%s", live.describe(), live.drainNote())
		}
		if live.has("etcdRole") {
			hasEtcd, keepsEtcd = true, keepsEtcd || loses == willNot && planned.mayHaveMachines()
		}
	}
	name := c.Live.GetName()
	removed.warnOfMachines("removed", name, warn)
	replaced.warnOfMachines("replaced", name, warn)
	if hasEtcd && !keepsEtcd {
		warn("No etcd pool is kept: "+name, fmt.Sprintf("Rancher deletes the etcd machines of cluster %q without waiting for new ones. Unless it has "+
			"other etcd nodes, its data is then lost but for a snapshot. Add the new pool in one apply, and remove the old one in the next.", name))
	}
}

func (c Change) addScaleDown(removed *effects, live, planned pool) {
	was, hadQuantity := live.quantity()
	now, _ := planned.quantity()
	switch chance := c.changes(poolField(live.name(), "quantity"), reflect.DeepEqual); {
	case planned["quantity"] == nil:
	case chance == may:
		removed.add(may, "some of pool %q, whose quantity is not known yet", live.name())
	case !hadQuantity:
		removed.add(min(chance, may), "some of pool %q, if it has more than %d", live.name(), now)
	case now < was:
		removed.add(chance, "the oldest %d of the %d in pool %q%s", was-now, was, live.name(), planned.drainNote())
	}
}

// addOtherConfig goes by the content of the two configs, since their names are not in the hash of a machine template.
func (c Change) addOtherConfig(ctx context.Context, client *kube.Client, replaced *effects, live, planned pool) {
	if c.changes(poolField(live.name(), "machineConfigRef", "name"), same) == willNot || !planned.mayHaveMachines() {
		return
	}
	var settings []map[string]any
	for _, p := range []pool{live, planned} {
		ref := p.config(c.Live.GetNamespace())
		if ref.Name == "" || live.driverFields() == nil {
			break
		}
		// A config that cannot be read, such as one that this apply creates, leaves it open.
		if config, err := client.GetCached(ctx, ref); err == nil {
			settings = append(settings, live.machineSettings(config.Object))
		}
	}
	switch {
	case len(settings) < 2:
		replaced.add(may, "%s, unless its new machine config has the same content as the old one%s", live.describe(), planned.drainNote())
	case !reflect.DeepEqual(settings[0], settings[1]):
		replaced.add(will, "%s, because its new machine config has other content%s", live.describe(), planned.drainNote())
	}
}
