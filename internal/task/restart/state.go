package restart

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// State is what a resource keeps. All of it is in attributes, because the CLI drops the private state of an update
// whose provider is killed.
type State struct {
	// Salt goes into the ids of restarts. It never leaves the state, so that nobody who reads a workload can test
	// guesses at the triggers.
	Salt string
	// Last is zero before the first restart.
	Last Restart
}

func NewState() State { return State{Salt: rand.Text()} }

// Begin gives the state with a restart for new triggers, in place of any that is unfinished. Its id follows from the
// last one and the triggers. So an apply that is repeated after a kill writes what is there already, and triggers that
// go back to earlier values still get a new id.
func (s State) Begin(triggers map[string]string) State {
	mac := hmac.New(sha256.New, []byte(s.Salt))
	_ = json.NewEncoder(mac).Encode([]any{s.Last.ID, triggers}) // Strings always encode.
	s.Last = Restart{ID: hex.EncodeToString(mac.Sum(nil)[:12]), Pending: PendingRestart}
	return s
}
