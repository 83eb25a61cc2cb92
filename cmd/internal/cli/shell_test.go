package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

func TestTopLevelCommandLines(t *testing.T) {
	var runs sync.WaitGroup // at once, for the race detector
	for _, c := range []struct {
		args           []string
		status         int
		stdout, stderr string
	}{
		{[]string{"-version"}, 0, "mirra ", ""},
		{[]string{"--version"}, 0, "mirra ", ""},
		{[]string{"-help"}, 0, "COMMANDS:", ""},
		{[]string{"test", "-h"}, 0, "-update", ""},
		{[]string{"completion", "bash"}, 0, "mirra", ""},
		{[]string{"test", "-upd", "--generate-shell-completion"}, 0, "--update", ""},
		{nil, 2, "", "COMMANDS:"},
		{[]string{"tset"}, 2, "", "did you mean test?"},
		{[]string{"help", "nonsense"}, 2, "", "nonsense"},
		{[]string{"test", "a", "--updaet"}, 2, "", "did you mean -update?"},
		{[]string{"test", "a", "-j"}, 2, "", "needs an argument"},
		{[]string{"test", "a", "-j=many"}, 2, "", "many"},
	} {
		runs.Go(func() {
			var stdout, stderr bytes.Buffer
			assert.Equal(t, c.status, Run(t.Context(), Env{Stdout: &stdout, Stderr: &stderr}, c.args), c.args)
			assert.Contains(t, stdout.String(), c.stdout)
			assert.Contains(t, stderr.String(), c.stderr)
			assert.Equal(t, c.stdout == "", stdout.Len() == 0, c.args)
			assert.Equal(t, c.stderr == "", stderr.Len() == 0, c.args)
		})
	}
	runs.Wait()
}

func TestEachCommandHasAnExample(t *testing.T) {
	for _, c := range (&session{}).commands() {
		var out bytes.Buffer
		assert.Equal(t, 0, Run(t.Context(), Env{Stdout: &out}, []string{"help", c.Name}))
		assert.Regexp(t, `Example:\s+.*mirra `+c.Name, out.String())
	}
}

func TestErrorsMapToStatusAndText(t *testing.T) {
	input := diag.Errorf(diag.Pos{File: "a.mir", Line: 3}, "bad")
	fault := &diag.Internal{Func: "f", Pass: "scan", Cause: errors.New("lost")}
	for _, c := range []struct {
		err    error
		status int
		text   string
	}{
		{nil, 0, ""},
		{errors.Join(input, errors.New("worse")), 1, "a.mir:3: error: bad\nmirra: error: worse\n"},
		{usagef("no"), 2, "mirra: error: no\n"},
		{errors.Join(exitCode(1), fault), 3, "mirra: " + fault.Error() + "\n"},
		{fmt.Errorf("cannot write: %w", syscall.EPIPE), 1, ""},
	} {
		var stderr bytes.Buffer
		(&session{Env: Env{Stderr: &stderr}}).report(c.err)
		assert.Equal(t, c.text, stderr.String())
		assert.Equal(t, c.status, exitStatus(c.err), c.text)
	}
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("broken invariant") }

func TestPanicIsAnInternalError(t *testing.T) {
	var stderr bytes.Buffer
	assert.Equal(t, 3, Run(t.Context(), Env{Stdout: panickingWriter{}, Stderr: &stderr}, []string{"-version"}))
	assert.Contains(t, stderr.String(), "fault in mirra): broken invariant")
}

func TestFaultInAPassIsNamedAndWritesNothing(t *testing.T) {
	const missedHint = "name: broken\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n" +
		"    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 200, 0\n    S_ENDPGM 0, implicit %1\n"
	m, err := mir.Parse(diag.Source{Text: missedHint}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	faulty := pipeline.Options{Locate: func(*mir.Func, *mir.Instr) diag.Pos { panic("broken invariant") }}
	var stderr bytes.Buffer
	s := &session{Env: Env{Dir: t.TempDir(), Stderr: &stderr}}
	err = s.allocateTo(t.Context(), "out.mir", m, faulty)
	s.report(err)
	assert.Equal(t, 3, exitStatus(err))
	assert.Regexp(t, `^mirra: internal error in pass [a-zA-Z ]+ of function broken`, stderr.String())
	left, err := os.ReadDir(s.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestSessionUsesItsOwnFolderAndStreams(t *testing.T) {
	var stdout bytes.Buffer
	s := &session{Env: Env{Dir: t.TempDir(), Stdin: bytes.NewBufferString("typed"), Stdout: &stdout}}
	emit := func(w io.Writer) error { _, err := io.WriteString(w, "x"); return err }
	for _, name := range []string{"-", "/dev/stdout", "out"} {
		require.NoError(t, s.write(t.Context(), name, emit))
	}
	assert.Equal(t, "xx", stdout.String())
	assert.FileExists(t, filepath.Join(s.Dir, "out"))
	for name, want := range map[string]diag.Source{"-": {Name: "<stdin>", Text: "typed"}, "out": {Name: "out", Text: "x"}} {
		got, err := s.read(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	err := s.write(t.Context(), "absent/out", emit)
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "cannot write absent/out: ")
}
