// Mirra allocates registers in AMDGPU machine IR. Run "mirra help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

// grace is how long an interrupted command has to remove its temporary files
// and end its child processes.
const grace = 300 * time.Millisecond

// An interruptible context is cancelled by a signal. Catching signals takes a
// sixth of a small run, so it starts only when someone asks for Done. Until then
// there is nothing to clean up, and a signal may simply end the process.
type interruptible struct {
	context.Context
	catch func()
}

func (c interruptible) Done() <-chan struct{} {
	c.catch()
	return c.Context.Done()
}

func main() {
	tuneMemory(os.Args[1:])
	ctx, cancel := context.WithCancel(context.Background())
	signalled := make(chan int, 1)
	catch := sync.OnceFunc(func() {
		received := make(chan os.Signal, 1)
		for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
			if !signal.Ignored(sig) {
				signal.Notify(received, sig)
			}
		}
		// With SIGPIPE caught, a closed pipe is a write error, and clean-up still runs.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		go func() {
			status := 128 + int((<-received).(syscall.Signal))
			signalled <- status
			cancel()
			time.Sleep(grace)
			os.Exit(status)
		}()
	})

	status := cli.Run(interruptible{ctx, catch}, cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:])
	if ctx.Err() != nil {
		status = <-signalled
	}
	os.Exit(status)
}
