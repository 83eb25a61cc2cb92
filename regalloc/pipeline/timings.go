package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Timings adds up the time spent in each pass, over all functions and threads.
// A nil *Timings measures nothing.
type Timings struct {
	mu     sync.Mutex
	passes []timing
}

type timing struct {
	pass  string
	spent time.Duration
}

// Start begins timing a pass, and returns the function that ends it.
func (t *Timings) Start(pass string) (stop func()) {
	if t == nil {
		return func() {}
	}
	began := time.Now()
	return func() {
		spent := time.Since(began)
		t.mu.Lock()
		defer t.mu.Unlock()
		i := slices.IndexFunc(t.passes, func(p timing) bool { return p.pass == pass })
		if i < 0 {
			i, t.passes = len(t.passes), append(t.passes, timing{pass: pass})
		}
		t.passes[i].spent += spent
	}
}

// String returns one line for each pass, in the order that they first ended.
func (t *Timings) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var b strings.Builder
	for _, p := range t.passes {
		fmt.Fprintf(&b, "%10.3f ms  %s\n", p.spent.Seconds()*1000, p.pass)
	}
	return b.String()
}
