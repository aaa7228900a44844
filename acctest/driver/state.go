package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// StateFile is the name of the state in a workspace's Dir.
const StateFile = "terraform.tfstate"

// State is the state file, decoded. Numbers are float64.
type State struct {
	Outputs   map[string]any
	Resources map[string]Instance // by address, such as module.a.farrier_node.worker[0]
}

// An Instance is one resource or data source in the state.
type Instance struct {
	Attributes map[string]any
	Private    []byte
	Status     string // "tainted" or empty
}

// Addresses returns the address of every instance, sorted.
func (s State) Addresses() []string { return slices.Sorted(maps.Keys(s.Resources)) }

// Get returns the value at a path of attribute names, map keys and list indexes, or nil if there is none.
// It sees through the wrapper in which state keeps a dynamic attribute.
func (i Instance) Get(path ...string) any {
	var value any = i.Attributes
	for depth, step := range path {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
		if wrapper, ok := value.(map[string]any); ok && depth == 0 && len(wrapper) == 2 && wrapper["type"] != nil {
			if inner, ok := wrapper["value"]; ok {
				value = inner
			}
		}
	}
	return value
}

// State reads the state file, without running the CLI. Before the first apply it is empty.
func (w *Workspace) State() (State, error) {
	state := State{Outputs: map[string]any{}, Resources: map[string]Instance{}}
	content, err := os.ReadFile(filepath.Join(w.Dir, StateFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return state, nil
	} else if err != nil {
		return state, err
	}
	var file struct {
		Outputs   map[string]struct{ Value any }
		Resources []struct {
			Module, Mode, Type, Name string

			Instances []struct {
				Instance
				Key json.RawMessage `json:"index_key"`
			}
		}
	}
	if err := json.Unmarshal(content, &file); err != nil {
		return state, fmt.Errorf("%s: %w", StateFile, err)
	}
	for name, output := range file.Outputs {
		state.Outputs[name] = output.Value
	}
	for _, resource := range file.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Mode != "managed" {
			address = resource.Mode + "." + address
		}
		if resource.Module != "" {
			address = resource.Module + "." + address
		}
		for _, instance := range resource.Instances {
			if instance.Key == nil {
				state.Resources[address] = instance.Instance
			} else {
				state.Resources[fmt.Sprintf("%s[%s]", address, instance.Key)] = instance.Instance
			}
		}
	}
	return state, nil
}
