package lifecycle_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// shelf is a resource of many objects, on a cluster that is only a set of names. Its state is the names that it has
// made, and its plan lists those to add.
type shelf struct {
	lifecycle.Resource[[]string, []string, shelfPlan]
	objects sets.Set[string]
}

type shelfPlan struct {
	scope.Plan
	added []string
}

type shelfAdapter struct{ objects sets.Set[string] }

var nameList = tftypes.List{ElementType: tftypes.String}

func (shelf) Schema() *tfprotov6.Schema {
	return server.Schema("", []*tfprotov6.SchemaAttribute{
		lifecycle.ClusterAttribute(), lifecycle.ResolvedClusterAttribute(), server.Required("names", nameList, ""), server.Computed("made", nameList, ""),
	}, tfschema.Timeouts("create", "update", "delete"))
}

func (shelf) Validate(context.Context, *server.Call) {}

func (shelfAdapter) DecodeState(step *lifecycle.Step) ([]string, error) {
	return tfvalue.Strings(step.Prior.Get("made")), nil
}

func (shelfAdapter) DecodeSpec(_ *lifecycle.Step, values *server.Values) ([]string, error) {
	return tfvalue.Strings(values.Get("names")), nil
}

func (shelfAdapter) EncodeState(step *lifecycle.Step, made []string) error {
	step.State.Set("made", tfvalue.StringList(made))
	return nil
}

func (a shelfAdapter) Read(ctx context.Context, step *lifecycle.Step, prior []string) (*[]string, error) {
	left := sets.List(a.objects.Intersection(sets.New(prior...)))
	return &left, step.Scope.Read(ctx, func(context.Context, *cluster.Cluster) error {
		if len(left) == 0 {
			return failure.New(failure.Gone, "all are gone")
		}
		return nil
	})
}

func (a shelfAdapter) Plan(ctx context.Context, step *lifecycle.Step, _ *[]string, names []string) (plan shelfPlan, err error) {
	plan.Plan, err = step.Scope.Plan(ctx, nil, func(context.Context, *cluster.Cluster) (change.Kind, error) {
		plan.added = sets.List(sets.New(names...).Difference(a.objects))
		if len(plan.added) == 0 {
			return change.None, nil
		}
		return change.Update, nil
	})
	return plan, err
}

func (shelfAdapter) EncodePlan(step *lifecycle.Step, _ *[]string, _ []string, plan shelfPlan, _ lifecycle.Action) {
	step.State.SetUnknown("made")
	step.Diagnostics.AddWarning("Adding", strings.Join(plan.added, " "))
}

func (a shelfAdapter) Apply(ctx context.Context, step *lifecycle.Step, _ *[]string, names []string) (made *[]string, err error) {
	err = step.Scope.Write(ctx, nil, func(context.Context, *cluster.Cluster) error {
		for i, name := range names {
			if name == "refused" {
				return errors.New("the server refuses this one")
			}
			a.objects.Insert(name)
			made = new(names[:i+1])
		}
		return nil
	})
	return made, err
}

func (a shelfAdapter) Delete(ctx context.Context, step *lifecycle.Step, made []string) error {
	return step.Scope.Delete(ctx, func(context.Context, *cluster.Cluster) error {
		a.objects.Delete(made...)
		return nil
	})
}

// bench plays the CLI's part for one shelf.
type bench struct {
	*testing.T
	shelf
	server *server.Server
}

func newBench(t *testing.T, objects ...string) bench {
	s := shelf{objects: sets.New(objects...)}
	s.Resource = lifecycle.New(shelfAdapter{s.objects}, lifecycle.Options{})
	current := run.New(cluster.Config{Declared: map[string]cluster.Declared{"lab": {Connection: cluster.Connection{Host: new("https://127.0.0.1:1")}}}})
	return bench{t, s, server.NewServer(server.Types{Resources: map[string]server.Resource{"shelf": s}}, func() *run.Run { return current })}
}

// value gives a configuration if made is nil, and otherwise a state.
func (b bench) value(names, made []string) *tfprotov6.DynamicValue {
	object := b.Schema().ValueType().(tftypes.Object)
	fields := map[string]tftypes.Value{}
	for name, kind := range object.AttributeTypes {
		fields[name] = tftypes.NewValue(kind, nil)
	}
	fields[lifecycle.Cluster], fields["names"] = tfvalue.FromGo("lab"), tfvalue.StringList(names)
	if made != nil {
		fields[lifecycle.ResolvedCluster], fields["made"] = tfvalue.FromGo("declared:lab"), tfvalue.StringList(made)
	}
	encoded, err := tfprotov6.NewDynamicValue(object, tftypes.NewValue(object, fields))
	if err != nil {
		b.Fatal(err)
	}
	return &encoded
}

// expect compares a response's state with another, which is nil for none.
func (b bench) expect(got, want *tfprotov6.DynamicValue) {
	b.Helper()
	decode := func(value *tfprotov6.DynamicValue) tftypes.Value {
		if value == nil {
			return tftypes.NewValue(b.Schema().ValueType(), nil)
		}
		decoded, err := value.Unmarshal(b.Schema().ValueType())
		if err != nil {
			b.Fatal(err)
		}
		return decoded
	}
	if !decode(got).Equal(decode(want)) {
		b.Errorf("got %s, want %s", decode(got), decode(want))
	}
}

func (b bench) plan(prior *tfprotov6.DynamicValue, names []string) *tfprotov6.PlanResourceChangeResponse {
	response, _ := b.server.PlanResourceChange(b.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: "shelf", Config: b.value(names, nil), PriorState: prior, ProposedNewState: prior,
	})
	return response
}

func (b bench) apply(prior, planned *tfprotov6.DynamicValue) *tfprotov6.ApplyResourceChangeResponse {
	response, _ := b.server.ApplyResourceChange(b.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: "shelf", Config: planned, PriorState: prior, PlannedState: planned,
	})
	return response
}

func TestAPlanThatFindsNothingKeepsThePriorState(t *testing.T) {
	b, names := newBench(t, "a", "b"), []string{"a", "b"}
	response := b.plan(b.value(names, names), names)
	b.expect(response.PlannedState, b.value(names, names))
	if len(response.Diagnostics) > 0 {
		t.Errorf("the adapter encoded a plan: %+v", response.Diagnostics[0])
	}
}

func TestWhatAPlanFindsOfManyObjectsReachesItsEncoding(t *testing.T) {
	b, names := newBench(t, "b"), []string{"a", "b", "c"}
	said := b.plan(b.value(names, names), names).Diagnostics
	if len(said) != 1 || said[0].Detail != "a c" {
		t.Errorf("the plan said %+v", said)
	}
}

func TestAWriteThatFailsHalfWaySavesWhatItMade(t *testing.T) {
	b, names := newBench(t), []string{"a", "refused", "c"}
	response := b.apply(nil, b.value(names, nil))
	b.expect(response.NewState, b.value(names, []string{"a"}))
	if len(response.Diagnostics) != 1 || response.Diagnostics[0].Summary != "Cannot create" {
		t.Errorf("the apply said %+v", response.Diagnostics)
	}
}

func TestAWriteThatFailsWithNothingToSaveKeepsThePriorState(t *testing.T) {
	b, old := newBench(t, "a"), []string{"a"}
	b.expect(b.apply(b.value(old, old), b.value([]string{"refused"}, old)).NewState, b.value(old, old))
	b.expect(b.apply(nil, b.value([]string{"refused"}, nil)).NewState, nil)
}

func TestARefreshSavesWhatIsLeftAndRemovesWhatIsGone(t *testing.T) {
	b, names := newBench(t, "a"), []string{"a", "b"}
	read := func() *tfprotov6.DynamicValue {
		response, _ := b.server.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{TypeName: "shelf", CurrentState: b.value(names, names)})
		return response.NewState
	}
	b.expect(read(), b.value(names, []string{"a"}))
	b.objects.Clear()
	b.expect(read(), nil)
}
