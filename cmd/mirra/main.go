// Mirra allocates registers in AMDGPU machine IR. Run "mirra help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

// grace is how long an interrupted command has to remove its temporary files
// and end its child processes.
const grace = 300 * time.Millisecond

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	received := make(chan os.Signal, 4)
	// With SIGPIPE caught, a closed pipe is a write error, and clean-up still runs.
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE} {
		if !signal.Ignored(sig) {
			signal.Notify(received, sig)
		}
	}
	signalled := make(chan int, 1)
	go func() {
		for sig := range received {
			if sig != syscall.SIGPIPE {
				status := 128 + int(sig.(syscall.Signal))
				signalled <- status
				cancel()
				time.Sleep(grace)
				os.Exit(status)
			}
		}
	}()

	status := cli.Run(ctx, cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:])
	if ctx.Err() != nil {
		status = <-signalled
	}
	os.Exit(status)
}
