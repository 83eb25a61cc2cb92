package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

func TestCheckJudgesEachFunction(t *testing.T) {
	function := func(name, code string) string {
		return "---\nname: " + name + "\nbody: |\n  bb.0:\n    " + code + "\n...\n"
	}
	const input = "%0:vgpr_32 = COPY $vgpr1\n    S_ENDPGM 0, implicit %0"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.mir"), []byte(function("f", input)+function("g", input)), 0o600))
	right, wrong := "$vgpr9 = COPY $vgpr1\n    S_ENDPGM 0, implicit $vgpr9", "S_ENDPGM 0, implicit $vgpr0"

	for _, c := range []struct {
		after  string
		args   []string
		status int
		stderr []string
	}{
		{function("g", right) + function("f", right), nil, 0, nil},
		{function("f", wrong) + function("g", wrong), nil, 1,
			[]string{"<stdin>:5:17: error: v0 does not hold %0", "in.mir:6:17: note: before allocation", "<stdin>:11:17: error:"}},
		{function("f", right) + function("g", right), []string{"-max-vgprs=8"}, 1, []string{"v9 is above the ceiling of 8 VGPRs, set by -max-vgprs=8"}},
		{function("f", right) + function("h", right), nil, 1, []string{`function "g" is missing from <stdin>`, `function "h" is not in in.mir`}},
		{function("f", "S_ENDPMG 0"), nil, 1, []string{"<stdin>:5:5: error: unknown opcode"}},
		{"", []string{"extra.mir"}, 2, []string{"check takes BEFORE.mir and AFTER.mir"}},
	} {
		var stdout, stderr strings.Builder
		env := cli.Env{Dir: dir, Stdin: strings.NewReader(c.after), Stdout: &stdout, Stderr: &stderr}
		assert.Equal(t, c.status, cli.Run(t.Context(), env, append([]string{"check", "-mcpu=gfx90a", "in.mir", "-"}, c.args...)))
		assert.Empty(t, stdout.String())
		assert.Equal(t, c.stderr == nil, stderr.Len() == 0, stderr.String())
		for _, want := range c.stderr {
			assert.Contains(t, stderr.String(), want)
		}
	}
}

func TestCheckFollowsAChangedSplitWithinTheSameTotal(t *testing.T) {
	module := func(attributes, register string) string {
		return "--- |\n  define void @f() " + attributes + " {\n    ret void\n  }\n---\nname: f\nbody: |\n  bb.0:\n    " +
			register + " = DS_READ_B32_gfx9 $vgpr0, 0, 0\n"
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.mir"), []byte(module("", "%0:vgpr_32")), 0o600))
	const noAGPRs = `"amdgpu-agpr-alloc"="0"`
	for _, c := range []struct{ attributes, register, want string }{
		{noAGPRs, "$vgpr127", ""},
		{`"amdgpu-agpr-alloc"="96"`, "$agpr95", ""},
		{"", "$vgpr127", "above the ceiling of 64 VGPRs"},
		{noAGPRs, "$agpr0", "above the ceiling of 0 AGPRs"},
		{noAGPRs + ` "amdgpu-flat-work-group-size"="1,64"`, "$vgpr200", "above the ceiling of 64 VGPRs"},
	} {
		var stdout, stderr strings.Builder
		env := cli.Env{Dir: dir, Stdin: strings.NewReader(module(c.attributes, c.register)), Stdout: &stdout, Stderr: &stderr}
		status := cli.Run(t.Context(), env, []string{"check", "-mcpu=gfx90a", "in.mir", "-"})
		assert.Equal(t, c.want == "", status == 0, stderr.String())
		assert.Contains(t, stderr.String(), c.want)
	}
}

func TestCheckGradesInJSON(t *testing.T) {
	function := func(code string) string { return "name: f\nbody: |\n  bb.0:\n    " + code + "\n" }
	dir := t.TempDir()
	input := function("%0:vgpr_32 = COPY $vgpr1\n    S_ENDPGM 0, implicit %0")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.mir"), []byte(input), 0o600))
	for _, c := range []struct {
		after  string
		status int
		want   string
	}{
		{"$vgpr2 = COPY $vgpr1\n    $vgpr2 = COPY $vgpr2\n    S_ENDPGM 0, implicit $vgpr2", 0, `"correct": true, "error": null,
			"vgprs": 3, "agprs": 0, "sgprs": 0, "occupancy": 8, "spills": 0, "copies": 1, "cycles": 12`},
		{"S_ENDPGM 0, implicit $vgpr0", 1, `"correct": false, "error": "<stdin>:4:17: error: v0 does not hold %0`},
		{"%0:vgpr_32 = COPY $vgpr1\n    S_ENDPGM 0, implicit %0", 1, `"correct": false`},
		{"$vgpr0 = COPY\n    S_ENDPGM 0, implicit $vgpr0", 1, `"correct": false`},
		{"S_ENDPMG 0", 1, `"correct": false, "error": "<stdin>:4:5: error: unknown opcode`},
	} {
		var stdout, stderr strings.Builder
		env := cli.Env{Dir: dir, Stdin: strings.NewReader(function(c.after)), Stdout: &stdout, Stderr: &stderr}
		status := cli.Run(t.Context(), env, []string{"check", "-format=json", "-mcpu=gfx90a", "in.mir", "-"})
		assert.Equal(t, c.status, status, stderr.String())
		assert.Contains(t, strings.Join(strings.Fields(stdout.String()), " "), strings.Join(strings.Fields(c.want), " "))
	}
}
