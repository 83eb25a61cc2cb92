package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

// Four virtual SGPRs are live on line 6, and two beside the asm's three.
const pressureMIR = `---
name: k
body: |
  bb.0:
    %0:sreg_64 = S_MOV_B64 1
    %1:sreg_64 = S_NOT_B64 %0, implicit-def dead $scc
    INLINEASM &"", 1, 10, implicit-def $sgpr8_sgpr9_sgpr10
    S_ENDPGM 0, implicit %1, implicit $sgpr8_sgpr9_sgpr10
...
`

func pressureOf(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(t.Context(), cli.Env{Stdin: strings.NewReader(pressureMIR), Stdout: &out, Stderr: &errs}, append([]string{"pressure", "-"}, args...))
	return status, out.String(), errs.String()
}

func TestPressureJSON(t *testing.T) {
	status, stdout, _ := pressureOf(t, "-mcpu=tahiti", "-format=json")
	require.Zero(t, status)
	assert.JSONEq(t, `{"schema": 1, "functions": [{"name": "k", "regions": [{
		"block": 0, "first_line": 5, "last_line": 7,
		"vgprs": 0, "agprs": 0, "sgprs": 5, "lvgpr_wt": 0, "lsgpr_wt": 5,
		"peaks": [{"bank": "sgpr", "line": 7, "live": ["$sgpr8_sgpr9_sgpr10", "%1"]}]}]}]}`, stdout)
}

func TestPressureFlags(t *testing.T) {
	for flags, sgprs := range map[string]int{
		"-rules=patch": 7,
		"-amdgpu-trackers-physical-register-tracking=0":            4,
		"-amdgpu-track-physregs-in-gcn-trackers=0 -tracker upward": 2,
	} {
		status, stdout, stderr := pressureOf(t, strings.Fields("-mcpu=tahiti -format=json "+flags)...)
		require.Zero(t, status, stderr)
		var report struct {
			Functions []struct{ Regions []struct{ SGPRs int } }
		}
		require.NoError(t, json.Unmarshal([]byte(stdout), &report))
		assert.Equal(t, sgprs, report.Functions[0].Regions[0].SGPRs, flags)
	}
}

func TestPressureErrors(t *testing.T) {
	status, stdout, stderr := pressureOf(t)
	assert.Equal(t, 1, status)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "-mcpu")

	status, _, stderr = pressureOf(t, "-mcpu=tahiti", "-tracker=sideways")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "downward, upward")
}
