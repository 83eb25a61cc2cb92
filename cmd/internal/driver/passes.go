package driver

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

// Told to start at a pass, llc leaves out its alias analyses, which count as earlier
// passes. Its scheduler then keeps all accesses to LDS in order, and its waits cover
// loads that they need not. With -run-pass the analyses can be named, along with each
// pass to run.

var aliasAnalyses = []string{"tbaa", "scoped-noalias-aa", "amdgpu-aa", "amdgpu-aa-wrapper", "basic-aa", "aa"}

// lastImplied ends the passes that llc sets up by itself, with or without -run-pass.
const lastImplied = "tti"

// A listing is a run of llc that prints the passes between two points.
type listing struct {
	process *llvm.Process
	passes  []string
}

// startListing asks llc for its passes, which it works out beside other work.
// The caller must close the listing.
func (c *compiler) startListing(ctx context.Context, from, to point) (*listing, error) {
	args := slices.Concat(c.args(true), bounds(from, to), []string{"-debug-pass=Arguments", "-o", "-", os.DevNull})
	process, err := c.Tools.Start(ctx, llvm.Command{Tool: "llc", Args: args})
	return &listing{process: process}, err
}

func (l *listing) close() { l.process.Close() }

func (l *listing) wait() ([]string, error) {
	if l.passes != nil {
		return l.passes, nil
	}
	_, printed, err := l.process.Finish("")
	if err != nil {
		return nil, err
	}
	_, line, found := strings.Cut(printed, "Pass Arguments:")
	if !found {
		return nil, errors.New("llc did not list its passes")
	}
	line, _, _ = strings.Cut(line, "\n")
	l.passes = strings.Fields(strings.ReplaceAll(line, " -", " "))
	return l.passes, nil
}

// withAliasing returns the run of llc that takes MIR through the listed passes, but for
// some, with the alias analyses.
func (c *compiler) withAliasing(l *listing, but ...string) (llvm.Command, error) {
	passes, err := l.wait()
	if err != nil {
		return llvm.Command{}, err
	}
	passes = slices.Concat(aliasAnalyses, passes[slices.Index(passes, lastImplied)+1:])
	passes = slices.DeleteFunc(passes, func(pass string) bool { return slices.Contains(but, pass) })
	// If the user wants the verifier, the list has it. The flag would add it after every pass.
	args := append(c.args(true), "-verify-machineinstrs=0", "-o", "-", "-x", "mir", "-run-pass="+strings.Join(passes, ","))
	return llvm.Command{Tool: "llc", Args: args, Origin: c.origin(false)}, nil
}

// bounds returns the flags that start and stop llc.
func bounds(from, to point) []string {
	var flags []string
	if from.flag != "" {
		flags = append(flags, "-start-"+from.flag)
	}
	if to.flag != "" {
		flags = append(flags, "-stop-"+to.flag)
	}
	return flags
}
