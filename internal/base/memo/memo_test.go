package memo_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-farrier/internal/base/memo"
)

func TestCallersShareOneFetchAndAFailureIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values memo.Map[string, int]
		var fetches atomic.Int32
		for round, outcome := range []error{errors.New("down"), nil} {
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() {
					_, err := values.Get(t.Context(), "a", func() (int, error) {
						fetches.Add(1)
						time.Sleep(time.Second)
						return 7, outcome
					})
					if !errors.Is(err, outcome) {
						t.Errorf("got %v", err)
					}
				})
			}
			callers.Wait()
			if value, ok := values.Peek("a"); int(fetches.Load()) != round+1 || ok != (outcome == nil) {
				t.Errorf("round %d: %d fetches, kept %d, %t", round, fetches.Load(), value, ok)
			}
		}
	})
}

func TestOneCallersTimeoutIsNotAnothersFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values memo.Map[string, int]
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { _, _ = values.Get(short, "a", func() (int, error) { <-short.Done(); return 0, short.Err() }) }()
		synctest.Wait()
		if value, err := values.Get(t.Context(), "a", func() (int, error) { return 7, nil }); value != 7 || err != nil {
			t.Errorf("got %d, %v", value, err)
		}
	})
}
