package run

import "sync"

// Warning is something that the user should know, in whole sentences.
type Warning struct{ Summary, Detail string }

// The CLI plans the create that replaces a tainted instance as it plans any other, so the old instance's mark looks
// like a stranger's. What gives it away is that the CLI loads its state and then plans no update from it, as for
// anything else that it destroys. An instance that stays is loaded and then planned.

// unplanned holds the owner ids that are loaded and not planned, each with the warnings that are due if it stays.
var unplanned = struct {
	sync.Mutex
	warnings map[string][]Warning
}{warnings: map[string][]Warning{}}

// NoteLoaded says that the CLI has loaded the state of the instance with this owner id.
func NoteLoaded(ownerID string) {
	unplanned.Lock()
	defer unplanned.Unlock()
	if ownerID != "" && unplanned.warnings[ownerID] == nil {
		unplanned.warnings[ownerID] = nil
	}
}

// NoteStays says that an update of the instance is being planned, and gives the warnings that were waiting for that.
func NoteStays(ownerID string) []Warning {
	unplanned.Lock()
	defer unplanned.Unlock()
	due := unplanned.warnings[ownerID]
	delete(unplanned.warnings, ownerID)
	return due
}

// MayLeave reports whether the run may be about to destroy the instance with this owner id.
func MayLeave(ownerID string) bool {
	unplanned.Lock()
	defer unplanned.Unlock()
	_, found := unplanned.warnings[ownerID]
	return found
}

// UnlessLeaves takes warnings that hold only if the instance with this owner id stays, and gives those to show now.
// While the instance may leave there are none: if it stays after all, its own plan shows them.
func UnlessLeaves(ownerID string, warnings ...Warning) []Warning {
	unplanned.Lock()
	defer unplanned.Unlock()
	waiting, mayLeave := unplanned.warnings[ownerID]
	if !mayLeave {
		return warnings
	}
	unplanned.warnings[ownerID] = append(waiting, warnings...)
	return nil
}
