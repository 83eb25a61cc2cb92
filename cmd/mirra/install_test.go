package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const lessonMIR = "../../testdata/tutorial/hints.mir"

func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestInstalledBinaryNeedsNothingElse(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	goCommand(t, "../..", []string{"GOBIN=" + bin}, "install", "./cmd/mirra")
	lesson, err := filepath.Abs(lessonMIR)
	require.NoError(t, err)
	elsewhere := t.TempDir()
	for _, args := range [][]string{
		{"alloc", lesson, "-o", "out.mir"}, {"check", lesson, "out.mir"}, {"explain", "-format=html", lesson},
		{"pressure", lesson}, {"budget", lesson}, {"llc", "-run-pass=postmisched", "out.mir"},
	} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "mirra"), append(args, "-mcpu=gfx90a")...)
		cmd.Dir, cmd.Env = elsewhere, []string{"PATH="}
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s: %s", args[0], out)
	}
}

const client = `package main

import (
	"log"
	"os"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

func main() {
	const text = "name: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n" +
		"    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1\n    S_ENDPGM 0, implicit %1\n"
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	if err == nil {
		_, err = pipeline.Allocate(m, pipeline.Options{})
	}
	if err == nil {
		_, err = m.WriteTo(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}
`

func TestAnotherModuleImportsThePipeline(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir, env := t.TempDir(), []string{"GOWORK="}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(client), 0o600))
	goCommand(t, dir, env, "mod", "init", "example.com/client")
	goCommand(t, dir, env, "work", "init", ".", root)
	assert.Regexp(t, `S_ENDPGM 0, implicit [a-z ]*\$vgpr42\n`, goCommand(t, dir, env, "run", "."))
}
