package cli_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

func TestReduceRunsTheCommand(t *testing.T) {
	grep := llvmtest.Tool(t, "grep")
	w := newWorkspace(t)
	w.put("in.mir", hintedMIR)
	const want = "name: f\nbody: |\n  bb.0:\n    %2:vgpr_32 = V_NOT_B32_e32 undef %1:vgpr_32, implicit $exec\n"

	status, _, progress := w.run("", "reduce", "in.mir", "-o", "out.mir", "--", grep, "-q", "V_NOT")
	assert.Zero(t, status, progress)
	assert.Equal(t, want, w.get("out.mir"))
	assert.Contains(t, progress, "13 lines became 4")
	assert.Equal(t, want, w.succeed(hintedMIR, "reduce", "-o", "-", "--", "-", grep, "-q", "V_NOT"))

	assert.Contains(t, w.fail("", "reduce", "in.mir", "-o", "out.mir", "--", grep, "-q", "absent"), "must exit 0 on the input")
	assert.Contains(t, w.fail("", "reduce", "in.mir", "--", "no-such-program"), "cannot run no-such-program")
	assert.Equal(t, want, w.get("out.mir"))

	status, _, message := w.run("", "reduce", "in.mir", "-o", filepath.Join(w.dir, "in.mir"), "--", grep, "-q", "V_NOT")
	assert.Equal(t, 2, status)
	assert.Contains(t, message, "never changes")
	assert.Equal(t, hintedMIR, w.get("in.mir"))
}

// An interrupter cancels a command when it prints some text.
type interrupter struct {
	text   string
	cancel func()
}

func (i interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), i.text) {
		i.cancel()
	}
	return len(p), nil
}

func TestInterruptedReduceKeepsItsBest(t *testing.T) {
	grep := llvmtest.Tool(t, "grep")
	w := newWorkspace(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env := cli.Env{Dir: w.dir, Stderr: interrupter{"instructions:", cancel}}
	assert.NotZero(t, cli.Run(ctx, env, []string{"reduce", w.put("in.mir", hintedMIR), "-o", "out.mir", "--", grep, "-q", "V_NOT"}))
	best := w.get("out.mir")
	assert.Less(t, len(best), len(hintedMIR))
	assert.Contains(t, best, "V_NOT")
	assert.Contains(t, best, "# An ordinary comment.", "the later passes have not run")
}
